#include "ops/exact.hpp"

#include <algorithm>
#include <bit>

namespace clserve {
namespace {

// Leaves the quotient in `limbs`, and gives the remainder.
std::uint64_t divide(std::span<std::uint32_t> limbs, std::uint64_t divisor) {
  std::uint64_t remainder = 0;
  for (auto limb = limbs.rbegin(); limb != limbs.rend(); ++limb) {
    const std::uint64_t upper = remainder << 16 | *limb >> 16;
    const std::uint64_t lower = upper % divisor << 16 | (*limb & 0xffff);
    *limb = static_cast<std::uint32_t>(upper / divisor << 16 | lower / divisor);
    remainder = lower % divisor;
  }
  return remainder;
}

bool any_set(std::span<const std::uint32_t> limbs) {
  return std::ranges::any_of(limbs, [](std::uint32_t limb) { return limb != 0; });
}

}  // namespace

std::uint64_t round_to_float(const FloatFormat& format, std::span<const std::uint32_t> limbs, int position) {
  while (!limbs.empty() && limbs.back() == 0) limbs = limbs.first(limbs.size() - 1);
  if (limbs.empty()) return 0;

  // The leading 64 bits. The lowest is also set if any below them is.
  const std::size_t size = limbs.size();
  const auto from_top = [&](std::size_t k) -> std::uint64_t { return k < size ? limbs[size - 1 - k] : 0; };
  const int zeros = std::countl_zero(limbs.back());
  const std::uint64_t third = from_top(2) << zeros;
  const bool more = (third & 0xffffffff) != 0 || (size > 3 && any_set(limbs.first(size - 3)));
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

void ExactSum::add(std::int64_t value, int position) {
  const std::size_t digit = position / 32;
  const std::int64_t low = (value & 0xffffffff) << position % 32;
  const std::int64_t high = (value >> 32) << position % 32;
  digits_.at(digit + 2) += high >> 32;
  digits_[digit + 1] += (low >> 32) + (high & 0xffffffff);
  digits_[digit] += low & 0xffffffff;
}

void ExactSum::carry() {
  for (std::size_t i = 0; i + 1 < limb_count; ++i) {
    digits_[i + 1] += digits_[i] >> 32;
    digits_[i] &= 0xffffffff;
  }
}

bool ExactSum::magnitude_into(std::span<std::uint32_t, limb_count> limbs) const {
  std::int64_t carry = 0;
  for (std::size_t i = 0; i < limb_count; ++i) {
    carry += digits_[i];
    limbs[i] = static_cast<std::uint32_t>(carry);
    carry >>= 32;
  }
  if (carry < 0) negate(limbs);
  return carry < 0;
}

std::optional<std::uint64_t> ExactSum::to_integer(DType dtype) const {
  Limbs limbs;
  const bool negative = magnitude_into(limbs);
  const std::uint64_t magnitude = std::uint64_t{limbs[1]} << 32 | limbs[0];
  const bool fits = is_unsigned(dtype) ? !negative : (magnitude - (negative ? 1 : 0)) >> 63 == 0;
  if (!fits || any_set(std::span(limbs).subspan(2))) return std::nullopt;
  return negative ? 0 - magnitude : magnitude;
}

std::uint64_t ExactSum::to_float(const FloatFormat& format, int position, std::uint64_t divisor) const {
  // Room for so many bits of the quotient that the remainder can only break a tie.
  constexpr int fraction_limbs = 4;
  std::array<std::uint32_t, fraction_limbs + limb_count> limbs{};
  const bool negative = magnitude_into(std::span(limbs).last<limb_count>());
  if (divisor != 1 && divide(limbs, divisor) != 0) limbs[0] |= 1;
  return round_to_float(format, limbs, position - 32 * fraction_limbs) | (negative ? format.sign : 0);
}

}  // namespace clserve
