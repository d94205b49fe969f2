#pragma once

#include "server/decode/fields/field.hpp"

namespace clserve::decode {

enum class Lists { ByName, OfFields };

// Adds a JSON text to `field`. Where its name allows an array, a list's numbers go straight into a block.
// Throws malformed if it is not JSON.
void read_json(std::string_view text, Field& field, Lists lists = Lists::ByName);

bool is_json(std::string_view text);

}  // namespace clserve::decode
