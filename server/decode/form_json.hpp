#pragma once

#include "server/decode/field.hpp"

namespace clserve::decode {

// A form's fields as the JSON that means the same, for a request that is kept. Its lists must be of fields.
// Throws invalid for a file of numbers.
std::string form_as_json(Field& form);

}  // namespace clserve::decode
