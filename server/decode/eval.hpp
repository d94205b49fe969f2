#pragma once

#include "model/requests/request.hpp"
#include "server/decode/fields/field.hpp"

namespace clserve::decode {

// Reads `expr`, `args` and `store`. Every other name in an expression becomes a stored array's.
void read_eval(Field& job, Request& request);

// Throws invalid, and blames the field.
std::shared_ptr<const Syntax> parse_field(const std::string& field, const std::string& text);

}  // namespace clserve::decode
