#pragma once

#include "graph/functions.hpp"
#include "server/decode/fields/field.hpp"

namespace clserve::decode {

// A field of an op that calls this function, written anew as an expression. Whether the value suits the
// parameter is for the function to say.
std::string read_parameter(Field& field, const Function& function);

}  // namespace clserve::decode
