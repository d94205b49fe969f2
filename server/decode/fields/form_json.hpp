#pragma once

#include "server/decode/fields/field.hpp"

namespace clserve::decode {

// A form's fields as the JSON that means the same, for a request that is kept. Its lists must have been read
// as Lists::OfFields. Throws invalid for a file of numbers.
std::string form_as_json(Field& form);

}  // namespace clserve::decode
