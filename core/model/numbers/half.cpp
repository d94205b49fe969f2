#include "model/numbers/half.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace clserve {

float to_float(Half value) {
  const std::uint32_t sign = (value.bits & 0x8000U) << 16;
  const std::uint32_t magnitude = value.bits & 0x7fffU;
  if (magnitude >= 0x7c00) return std::bit_cast<float>(sign | 0x7f800000U | magnitude << 13);
  if (magnitude >= 0x0400) return std::bit_cast<float>(sign | ((magnitude << 13) + ((127U - 15U) << 23)));
  return std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F));
}

Half to_half(double value) {
  const unsigned sign = std::signbit(value) ? 0x8000 : 0;
  const auto with_sign = [&](unsigned magnitude) {
    return Half{static_cast<std::uint16_t>(sign | magnitude)};
  };
  const double magnitude = std::fabs(value);
  if (std::isnan(value)) return with_sign(0x7e00);
  if (magnitude >= 65520) return with_sign(0x7c00);
  const int exponent = std::ilogb(std::max(magnitude, 0x1p-14));
  // A significand that rounds up to 2048 carries into the exponent, as it should.
  const auto significand = static_cast<unsigned>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return with_sign(((exponent + 14) << 10) + significand);
}

}  // namespace clserve
