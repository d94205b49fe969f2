#pragma once

#include "server/decode/kernel/formulas.hpp"

namespace clserve::decode {

// The `fields` of one struct.
Record read_record(Field& fields, FormulaReader& formulas);

}  // namespace clserve::decode
