#pragma once

#include <string>

#include "model/numbers/dtype.hpp"

namespace clserve {

// One element in the shortest form that reads back the same in its dtype. A float always looks like one:
// 3.0, 1e+30. NaN, Infinity and -Infinity stand between two `quote`s.
void append_number(std::string& text, DType dtype, const void* element, std::string_view quote = {});

}  // namespace clserve
