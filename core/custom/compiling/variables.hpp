#pragma once

#include <string_view>

namespace clserve::user_kernel {

// Whether a program may have variables that outlast a launch, as OpenCL C 2.0 allows. Not every driver tells,
// so this reads the text. A wrong yes costs only time.
bool may_keep_variables(std::string_view source, std::string_view options);

}  // namespace clserve::user_kernel
