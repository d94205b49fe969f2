// A request's body, freed of its framing (RFC 9112).
#pragma once

#include <functional>

#include "server/http/head.hpp"

namespace clserve::http {

// Hands over the body as it arrives. Throws if it breaks off, or its chunks are malformed.
void read_body(Connection& connection, const Head& head, const std::function<void(std::string_view)>& take);

}  // namespace clserve::http
