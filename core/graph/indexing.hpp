// Views of arrays, and their sizes.
#pragma once

#include "graph/value.hpp"

namespace clserve {

// x[index]. Of a tuple, such as a shape, it is one item.
Value indexed(const Value& x, const Value& index, Builder builder);

// x.name
Value attribute(const Value& x, std::string_view name, Builder builder);

// reshape(x, shape) and len(x).
Value reshape(std::span<const Value> arguments, Builder builder);
Value length(std::span<const Value> arguments, Builder builder);

}  // namespace clserve
