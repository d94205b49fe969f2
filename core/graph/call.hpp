// NumPy's rules for a call: in which dtype it is computed, and what numbers become.
#pragma once

#include "graph/functions.hpp"

namespace clserve {

// With one value for each parameter. Throws invalid.
Value call(const Function& function, std::span<const Value> arguments, Builder builder);

// For Function::special. `exact_power` takes the exponents that need no approximate pow.
Value where(std::span<const Value> arguments, Builder builder);
Value clip(std::span<const Value> arguments, Builder builder);
Value exact_power(std::span<const Value> arguments, Builder builder);
Value cast(const Value& x, DType to, Builder builder);

}  // namespace clserve
