// NumPy's rules for a reduction's parameters, and for its result's shape and dtype.
#pragma once

#include "graph/functions.hpp"

namespace clserve {

// With one value for each parameter. Throws invalid.
Value reduce(const Function& function, std::span<const Value> arguments, Builder builder);

}  // namespace clserve
