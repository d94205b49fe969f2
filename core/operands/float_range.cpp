#include "operands/float_range.hpp"

#include <algorithm>
#include <cstdlib>

namespace clserve {
namespace {

constexpr int index_bits = 34;

// sum += factor * multiplier * 2^(32 * offset)
void add_product(FloatRange::FixedPoint& sum, const FloatRange::FixedPoint& factor, std::uint32_t multiplier,
                 std::size_t offset) {
  std::uint64_t carry = 0;
  for (std::size_t k = offset; k < sum.size(); ++k) {
    carry += std::uint64_t{factor[k - offset]} * multiplier + sum[k];
    sum[k] = static_cast<std::uint32_t>(carry);
    carry >>= 32;
  }
}

FloatRange::FixedPoint shifted_limbs(std::int64_t mantissa, int shift) {
  FloatRange::FixedPoint limbs{};
  if (mantissa == 0) return limbs;
  const auto magnitude = static_cast<std::uint64_t>(std::abs(mantissa));
  add_product(limbs, {static_cast<std::uint32_t>(magnitude), static_cast<std::uint32_t>(magnitude >> 32)},
              std::uint32_t{1} << shift % 32, shift / 32);
  if (mantissa < 0) negate(limbs);
  return limbs;
}

}  // namespace

// Where one number dwarfs the other, the smaller is replaced by one that rounds alike. So the fixed point
// needs no more than two mantissas, an index and four bits.
FloatRange::FloatRange(DType dtype, std::uint64_t start, std::uint64_t step) : format_(dtype), first_(start) {
  std::int64_t start_mantissa = format_.mantissa_of(start);
  std::int64_t step_mantissa = format_.mantissa_of(step);
  int start_position = format_.position_of(start);
  int step_position = format_.position_of(step);

  const int reach = format_.mantissa_bits + 3;  // from this far below, a mantissa is under a quarter unit
  if (step_position + index_bits + reach <= start_position) {
    step_mantissa = 0;
    step_position = start_position;
  } else if (start_position + reach <= step_position) {
    start_mantissa = std::clamp<std::int64_t>(start_mantissa, -1, 1);
    start_position = step_position - 3;
  }
  position_ = std::min(start_position, step_position);
  start_ = shifted_limbs(start_mantissa, start_position - position_);
  step_ = shifted_limbs(step_mantissa, step_position - position_);
}

FloatRange::FixedPoint FloatRange::fixed_element(std::uint64_t index) const {
  FixedPoint value = start_;
  add_product(value, step_, static_cast<std::uint32_t>(index), 0);
  if (index >> 32 != 0) add_product(value, step_, static_cast<std::uint32_t>(index >> 32), 1);
  return value;
}

std::uint64_t FloatRange::element(std::uint64_t index) const {
  if (index == 0) return first_;
  FixedPoint value = fixed_element(index);
  const bool negative = value.back() >> 31 != 0;
  if (negative) negate(value);
  return round_to_float(format_, value, position_) | (negative ? format_.sign : 0);
}

}  // namespace clserve
