#pragma once

#include "model/requests/request.hpp"

namespace clserve::user_kernel {

// What the compiler is given: the user's `options`, with a sweep's `defines` in place of any of the same
// name. Throws invalid for all but -D, -I, -cl-*, -w and -Werror, and for a value that a driver could split
// into further options.
std::string build_options(std::string_view options, const std::vector<Define>& defines);

// The -D among `options`, which must be ones that build_options takes.
std::vector<Define> defines_in(std::string_view options);

// The -I among `options`. They are folders among the request's headers, so the compiler is not given them.
std::vector<std::string> include_folders(std::string_view options);

enum class Warnings { Shown, Hidden, Errors };

// What -w and -Werror ask for. The compiler is given neither: NVIDIA's would keep them for every later build,
// other people's too.
Warnings warnings_in(std::string_view options);

}  // namespace clserve::user_kernel
