// NumPy's rules for a call: in which dtype it is computed, and what numbers become.
#pragma once

#include "graph/functions.hpp"

namespace clserve {

// With one value for each parameter. Throws invalid.
Value call(const Function& function, std::span<const Value> arguments, Builder builder);

// The special ones of the table.
Value where(std::span<const Value> arguments, Builder builder);
Value clip(std::span<const Value> arguments, Builder builder);
Value exact_power(std::span<const Value> arguments, Builder builder);
Value cast(const Value& x, DType to, Builder builder);

}  // namespace clserve
