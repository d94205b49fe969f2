#pragma once

#include <cstdint>
#include <span>

#include "model/numbers/dtype.hpp"

namespace clserve {

// The bits of a float dtype. A finite value is its mantissa times 2^position units, where the position is
// its exponent field (1 for a denormal), and a unit is half the smallest denormal.
struct FloatFormat {
  explicit constexpr FloatFormat(DType dtype)
      : mantissa_bits(dtype == DType::Float16   ? 10
                      : dtype == DType::Float32 ? 23
                                                : 52),
        sign(std::uint64_t{1} << (8 * size_of(dtype) - 1)),
        mantissa_mask((std::uint64_t{1} << mantissa_bits) - 1),
        infinity(sign - 1 - mantissa_mask),
        nan(infinity | std::uint64_t{1} << (mantissa_bits - 1)) {}

  constexpr std::uint64_t magnitude_of(std::uint64_t bits) const { return bits & (sign - 1); }
  constexpr bool is_finite(std::uint64_t bits) const { return magnitude_of(bits) < infinity; }
  constexpr int position_of(std::uint64_t bits) const {
    const int field = static_cast<int>(magnitude_of(bits) >> mantissa_bits);
    return field == 0 ? 1 : field;
  }
  // With its sign.
  constexpr std::int64_t mantissa_of(std::uint64_t bits) const {
    const auto mantissa = static_cast<std::int64_t>(magnitude_of(bits)) -
                          (static_cast<std::int64_t>(position_of(bits) - 1) << mantissa_bits);
    return (bits & sign) != 0 ? -mantissa : mantissa;
  }
  // The position whose lowest mantissa bit is worth 1.
  constexpr int position_of_integers() const {
    return static_cast<int>(infinity >> mantissa_bits) / 2 + mantissa_bits;
  }

  int mantissa_bits;
  std::uint64_t sign;
  std::uint64_t mantissa_mask;
  std::uint64_t infinity;
  std::uint64_t nan;  // the only one that a built-in gives
};

// The bits of the float nearest to `limbs` (lowest first) times 2^position units. Ties go to even.
std::uint64_t round_to_float(const FloatFormat& format, std::span<const std::uint32_t> limbs, int position);

// Changes the sign of a two's-complement number.
void negate(std::span<std::uint32_t> limbs);

}  // namespace clserve
