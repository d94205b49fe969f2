#include "model/numbers/float_format.hpp"

#include <algorithm>
#include <bit>
#include <functional>

namespace clserve {

std::uint64_t round_to_float(const FloatFormat& format, std::span<const std::uint32_t> limbs, int position) {
  while (!limbs.empty() && limbs.back() == 0) limbs = limbs.first(limbs.size() - 1);
  if (limbs.empty()) return 0;

  // The leading 64 bits. The lowest is also set if any below them is.
  const std::size_t size = limbs.size();
  const auto from_top = [&](std::size_t k) -> std::uint64_t { return k < size ? limbs[size - 1 - k] : 0; };
  const int zeros = std::countl_zero(limbs.back());
  const std::uint64_t third = from_top(2) << zeros;
  const bool more =
      (third & 0xffffffff) != 0 || (size > 3 && std::ranges::any_of(limbs.first(size - 3), std::identity()));
  const std::uint64_t top = (from_top(0) << 32 | from_top(1)) << zeros | third >> 32 | (more ? 1 : 0);

  const int exponent = position + 32 * static_cast<int>(size) - 1 - zeros - format.mantissa_bits;
  if (exponent >= static_cast<int>(format.infinity >> format.mantissa_bits)) return format.infinity;
  const int dropped = 63 - format.mantissa_bits + std::max(1 - exponent, 0);
  if (dropped > 64) return 0;
  const std::uint64_t kept = top >> (dropped - 1) >> 1;
  const bool up = top << (64 - dropped) > (std::uint64_t{1} << 63) - (kept & 1);
  // The mantissa's leading bit, or a carry out of it, completes the exponent field.
  return (static_cast<std::uint64_t>(std::max(exponent, 1) - 1) << format.mantissa_bits) + kept +
         (up ? 1 : 0);
}

void negate(std::span<std::uint32_t> limbs) {
  bool carry = true;
  for (std::uint32_t& limb : limbs) {
    limb = ~limb + (carry ? 1 : 0);
    carry = carry && limb == 0;
  }
}

}  // namespace clserve
