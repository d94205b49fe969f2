#pragma once

#include "server/encode/json.hpp"
#include "server/functions/function_file.hpp"

namespace clserve {

// An object with a field for each.
void write_ports(Json& json, std::string_view key, const std::vector<Port>& ports);

// What any role may know of it.
void write_function(Json& json, const SavedFunction& function);

// Its call, as a field of OpenAPI's `paths`.
void write_function_path(Json& json, const SavedFunction& function);

}  // namespace clserve
