#include "model/numbers/integer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "system/str.hpp"

namespace clserve {

Integer::Integer(bool negative, Limbs limbs) : limbs_(std::move(limbs)) {
  while (!limbs_.empty() && limbs_.back() == 0) limbs_.resize(limbs_.size() - 1);
  negative_ = negative && !limbs_.empty();
}

Integer Integer::of_words(Limbs words) {
  const bool negative = words.back() >> 31 != 0;
  if (negative) negate(words);
  return {negative, std::move(words)};
}

Limbs Integer::words(std::size_t count) const {
  Limbs words = limbs_;
  words.resize(count);
  if (negative_) negate(words);
  return words;
}

Integer Integer::floor_of(double real) {
  int exponent = 0;
  const Integer mantissa = static_cast<std::int64_t>(std::ldexp(std::frexp(real, &exponent), 53));
  return exponent >= 53 ? mantissa << (exponent - 53) : mantissa >> (53 - exponent);
}

std::uint64_t Integer::bit_width() const {
  return limbs_.empty() ? 0 : 32 * limbs_.size() - std::countl_zero(limbs_.back());
}

std::optional<std::uint64_t> Integer::magnitude() const {
  if (limbs_.size() > 2) return std::nullopt;
  std::uint64_t bits = 0;
  for (std::size_t i = limbs_.size(); i-- > 0;) bits = bits << 32 | limbs_[i];
  return bits;
}

std::optional<std::uint64_t> Integer::to_bits(DType dtype) const {
  const std::optional<std::uint64_t> absolute = magnitude();
  if (!absolute || *absolute > (negative_ ? sign_bit(dtype) : all_bits(dtype) - sign_bit(dtype)))
    return std::nullopt;
  return (negative_ ? 0 - *absolute : *absolute) & all_bits(dtype);
}

std::uint64_t Integer::to_float(const FloatFormat& format, int exponent, const Integer& divisor) const {
  // The quotient gets so many bits that the remainder can only break a tie.
  const int shift = std::max(0, 66 + static_cast<int>(divisor.bit_width()) - static_cast<int>(bit_width()));
  auto [quotient, remainder] = (Integer(false, limbs_) << shift).divided({false, divisor.limbs_});
  if (remainder != 0) quotient.limbs_[0] |= 1;
  return round_to_float(format, quotient.limbs_, format.position_of_integers() + exponent - shift) |
         (negative_ != divisor.negative_ ? format.sign : 0);
}

std::uint64_t Integer::root_to_float(const FloatFormat& format, int exponent, const Integer& divisor) const {
  if (limbs_.empty()) return 0;
  // The root gets 60 or 61 bits.
  const int scale = (121 + static_cast<int>(divisor.bit_width()) - static_cast<int>(bit_width())) >> 1;
  const auto [square, remainder] =
      (*this << 2 * std::max(scale, 0)).divided(divisor << 2 * std::max(-scale, 0));
  Integer root = floor_of(std::sqrt(square.to_double())) + 1024;
  while (root * root > square) root = (root + square.divided(root).first) >> 1;  // Newton's, from above
  const bool is_exact = remainder == 0 && root * root == square;
  return (root * 2 + (is_exact ? 0 : 1)).to_float(format, exponent / 2 - scale - 1);
}

double Integer::to_double() const {
  if (const auto absolute = magnitude(); absolute && *absolute >> 53 == 0)
    return (negative_ ? -1.0 : 1.0) * static_cast<double>(*absolute);
  return std::bit_cast<double>(to_float(FloatFormat(DType::Float64)));
}

std::string Integer::to_string() const {
  const std::optional<std::uint64_t> absolute = magnitude();
  return absolute ? str::format("{}{}", negative_ ? "-" : "", *absolute)
                  : str::format("about {:.6g}", to_double());
}

std::strong_ordering operator<=>(const Integer& left, const Integer& right) {
  if (left.negative_ != right.negative_) return right.negative_ <=> left.negative_;
  const Limbs& first = (left.negative_ ? right : left).limbs_;
  const Limbs& second = (left.negative_ ? left : right).limbs_;
  std::strong_ordering order = first.size() <=> second.size();
  for (std::size_t i = first.size(); std::is_eq(order) && i-- > 0;) order = first[i] <=> second[i];
  return order;
}

Integer operator+(const Integer& left, const Integer& right) {
  const std::size_t count = std::max(left.limbs_.size(), right.limbs_.size()) + 1;
  Limbs sum = left.words(count);
  const Limbs added = right.words(count);
  std::uint64_t carry = 0;
  for (std::size_t i = 0; i < count; ++i, carry >>= 32) sum[i] = carry += std::uint64_t{sum[i]} + added[i];
  return Integer::of_words(std::move(sum));
}

Integer operator*(const Integer& left, const Integer& right) {
  Limbs product(left.limbs_.size() + right.limbs_.size());
  for (std::size_t i = 0; i < left.limbs_.size(); ++i) {
    std::uint64_t carry = 0;
    for (std::size_t k = 0; k < right.limbs_.size(); ++k, carry >>= 32)
      product[i + k] = carry += std::uint64_t{left.limbs_[i]} * right.limbs_[k] + product[i + k];
    product[i + right.limbs_.size()] = carry;
  }
  return {left.negative_ != right.negative_, std::move(product)};
}

Integer operator&(const Integer& left, const Integer& right) {
  const std::size_t count = std::max(left.limbs_.size(), right.limbs_.size()) + 1;
  Limbs both = left.words(count);
  const Limbs mask = right.words(count);
  for (std::size_t i = 0; i < count; ++i) both[i] &= mask[i];
  return Integer::of_words(std::move(both));
}

Integer Integer::operator<<(std::uint64_t count) const {
  const Integer scaled = *this * (std::uint32_t{1} << count % 32);
  Limbs shifted(count / 32 + scaled.limbs_.size());
  std::ranges::copy(scaled.limbs_, shifted.begin() + count / 32);
  return {negative_, std::move(shifted)};
}

// Long division. Each step takes away a multiple that the leading bits show to be safe, and nearly all.
std::pair<Integer, Integer> Integer::divided(const Integer& divisor) const {
  if (const auto x = magnitude(), y = divisor.magnitude(); x && y && !negative_ && !divisor.negative_)
    return {*x / *y, *x % *y};
  const Integer unit(false, divisor.limbs_);
  // 0 to 63 bits, from the highest down.
  const auto leading = [](const Integer& value, std::uint64_t bits) {
    const std::uint64_t dropped = value.bit_width() - std::min(value.bit_width(), bits);
    std::uint64_t top = 0;
    for (std::uint64_t bit = value.bit_width(); bit-- > dropped;)
      top = top << 1 | (value.limbs_[bit / 32] >> bit % 32 & 1);
    return std::pair(top, dropped);
  };
  Integer quotient;
  Integer rest(false, limbs_);
  if (unit.limbs_.size() == 1) {  // in one sweep
    std::uint64_t carry = 0;
    for (std::size_t i = rest.limbs_.size(); i-- > 0;) {
      carry = carry << 32 | rest.limbs_[i];
      rest.limbs_[i] = carry / unit.limbs_[0];
      carry %= unit.limbs_[0];
    }
    quotient = {false, std::exchange(rest, carry).limbs_};
  }
  while (rest >= unit) {
    const auto [unit_top, unit_dropped] = leading(unit, 31);
    const auto [top, dropped] = leading(rest, std::min<std::uint64_t>(63, rest.bit_width() - unit_dropped));
    const std::uint64_t times = std::max<std::uint64_t>(top / (unit_top + (unit_dropped > 0 ? 1 : 0)), 1);
    const Integer part = Integer(times) << (dropped - unit_dropped);
    quotient = quotient + part;
    rest = rest - part * unit;
  }
  if (negative_ != divisor.negative_) quotient = -quotient - (rest != 0);
  return {quotient, *this - quotient * divisor};
}

}  // namespace clserve
