#include "model/request.hpp"

namespace clserve {

std::vector<ArraySpec*> arrays_in(Request& request) {
  std::vector<ArraySpec*> arrays;
  const auto add = [&](std::optional<ArraySpec>& array) {
    if (array) arrays.push_back(&*array);
  };
  add(request.a);
  add(request.b);
  if (!request.kernel) return arrays;
  for (ArgumentSpec& argument : request.kernel->args) {
    add(argument.data);
    add(argument.expect);
  }
  return arrays;
}

std::set<std::string> names_stored_by(const Request& request) {
  std::set<std::string> names{request.store};
  if (request.kernel) {
    for (const ArgumentSpec& argument : request.kernel->args) names.insert(argument.store);
  }
  names.erase("");
  return names;
}

}  // namespace clserve
