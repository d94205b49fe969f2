// From text to values. Each is rounded once, and one that its dtype cannot hold is refused by name.
#pragma once

#include "model/array_spec.hpp"

namespace clserve {

Array to_array(const Numerals& numerals, DType dtype, std::string_view field, Budget& budget);

// The bytes of one number, in the low end of the result.
std::uint64_t to_bits(std::string_view numeral, DType dtype, std::string_view field);

}  // namespace clserve
