#pragma once

#include "model/request.hpp"

namespace clserve::user_kernel {

// What the compiler is given: the user's `options`, with a sweep's `defines` in place of any of the same
// name. Throws invalid for all but -D, -cl-*, -w and -Werror, and for a value that a driver could split
// into further options.
std::string build_options(std::string_view options, const std::vector<Define>& defines);

}  // namespace clserve::user_kernel
