#include "server/routes/route.hpp"

#include "server/settings/parse.hpp"
#include "system/str.hpp"

namespace clserve {

std::optional<std::string> Call::parameter(const std::string& name) const {
  const auto found = request.query.find(name);
  if (found == request.query.end()) return std::nullopt;
  if (request.query.count(name) > 1) {
    throw invalid(name, str::format("The query has '{}' more than once. Give it once.", name));
  }
  return found->second;
}

std::optional<std::uint64_t> Call::count_parameter(const std::string& name) const {
  const auto text = parameter(name);
  if (!text) return std::nullopt;
  if (const auto count = parse_count(*text)) return count;
  throw invalid(name,
                str::format("'{}' must be a whole number, 0 or more, not {}.", name, str::quote(*text)));
}

}  // namespace clserve
