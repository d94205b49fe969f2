// What every reader has to say about shapes and elements.
#pragma once

#include "model/array.hpp"
#include "model/problem.hpp"

namespace clserve {

// A result with this many dimensions can still be sent back as JSON, in the deepest place that takes one.
inline constexpr std::size_t most_dimensions = 28;

// Throws invalid if the shape overflows, has too many dimensions, or is empty yet would print at great
// length.
void check_shape(const Shape& shape, std::string_view field);

// "a[1][2]" for a flat index; "a" for a lone number.
std::string element_name(std::string_view field, const Shape& shape, std::uint64_t index);

// Says that `element`, written as `value`, does not fit `dtype`.
Problem misfit(std::string_view field, std::string_view element, std::string_view value, DType dtype);

}  // namespace clserve
