// Entity tags, If-Match and If-None-Match (RFC 9110).
#pragma once

#include "server/http/message.hpp"

namespace clserve::http {

// One state of a resource, in one of its representations. Neither part may hold a quote, a comma or a slash.
struct Tag {
  std::string version;
  std::string variant;  // empty for the default representation

  // With its quotes, as a header has it.
  std::string text() const;
};

// For a request that changes a resource, whose version is nothing if it does not exist. A tag of any
// representation stands for its version. Throws precondition_failed.
void check_may_change(const Request& request, const std::optional<std::string>& version);

// The answer to a GET: 304 if the client has this very representation, and else what `content` gives. Throws
// precondition_failed if the client asks for another version.
Response tagged_response(const Request& request, const Tag& tag, const std::function<Response()>& content);

}  // namespace clserve::http
