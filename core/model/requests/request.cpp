#include "model/requests/request.hpp"

#include <algorithm>

namespace clserve {

std::vector<ArraySpec*> arrays_in(Request& request) {
  std::vector<ArraySpec*> arrays;
  const auto add = [&](std::optional<ArraySpec>& array) {
    if (array) arrays.push_back(&*array);
  };
  for (NamedArray& array : request.arrays) arrays.push_back(&array.spec);
  if (!request.kernel) return arrays;
  for (ArgumentSpec& argument : request.kernel->args.specs) {
    add(argument.data);
    add(argument.expect);
  }
  return arrays;
}

std::set<std::string> names_stored_by(const Request& request) {
  if (request.is_trial) return {};
  std::set<std::string> names{request.store};
  for (const Expression& expression : request.expressions) names.insert(expression.store);
  if (request.kernel) {
    for (const ArgumentSpec& argument : request.kernel->args.specs) names.insert(argument.store);
  }
  names.erase("");
  return names;
}

std::size_t count_outputs(const Request& request) {
  if (request.kernel) return std::ranges::count_if(request.kernel->args.specs, &ArgumentSpec::is_output);
  if (!request.expressions.empty()) return std::ranges::count_if(request.expressions, &Expression::is_output);
  return request.arrays.empty() ? 0 : 1;
}

}  // namespace clserve
