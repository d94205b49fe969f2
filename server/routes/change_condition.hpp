#pragma once

#include "server/http/conditions.hpp"

namespace clserve {

// A request's If-Match and If-None-Match, as the precondition of a change to a stored array or a function.
// Pass it by std::ref to use `describe` afterwards.
struct ChangeCondition {
  void operator()(const std::optional<std::string>& version) {
    http::check_may_change(request, version);
    is_new = !version;
  }

  // Adds the tag of what was stored and, if its name was free, 201 and the Location.
  void describe(http::Response& response, const std::string& version, const std::string& location) const {
    response.headers.emplace_back("ETag", http::Tag{version}.text());
    if (!is_new) return;
    response.status = 201;
    response.headers.emplace_back("Location", location);
  }

  const http::Request& request;
  bool is_new = false;  // known only at the change, since the name may be taken while the body arrives
};

}  // namespace clserve
