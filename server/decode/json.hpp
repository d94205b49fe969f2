#pragma once

#include "server/decode/field.hpp"

namespace clserve::decode {

// Adds a JSON text to `field`. Lists of numbers go straight into blocks. Throws malformed if it is not JSON.
void read_json(std::string_view text, Field& field);

bool is_json(std::string_view text);

}  // namespace clserve::decode
