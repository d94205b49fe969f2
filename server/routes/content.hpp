// An array as a response's whole body.
#pragma once

#include "formats/writer.hpp"
#include "server/routes/route.hpp"

namespace clserve {

// By ?format=, else by Accept; nothing if neither asks for one.
std::optional<Format> requested_format(const Call& call);

// In the format, and the slice, that the call asks for.
http::Response content_response(const Call& call, const Array& content);

// Names that format and slice; empty for the whole array as JSON.
std::string content_variant(const Call& call, const Array& array);

}  // namespace clserve
