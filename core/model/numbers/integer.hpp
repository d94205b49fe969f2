#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "model/numbers/float_format.hpp"
#include "model/numbers/limbs.hpp"

namespace clserve {

// A whole number of any size. Division and shifts round down, and bits are two's complement, as in Python.
class Integer {
 public:
  Integer() = default;
  template <std::integral T>
  Integer(T value) : negative_(std::cmp_less(+value, 0)) {
    const auto bits = static_cast<std::uint64_t>(value);
    const std::uint64_t absolute = negative_ ? 0 - bits : bits;
    limbs_.resize(absolute > UINT32_MAX ? 2 : absolute > 0);
    for (std::size_t i = 0; i < limbs_.size(); ++i) limbs_[i] = absolute >> 32 * i;
  }
  // Of two's-complement words, lowest first.
  static Integer of_words(Limbs words);
  // The greatest that is not above a finite double.
  static Integer floor_of(double real);

  bool negative() const { return negative_; }
  // Of its magnitude.
  std::uint64_t bit_width() const;
  // Its bits in an integer dtype, if it fits.
  std::optional<std::uint64_t> to_bits(DType dtype) const;
  // The bits of the float nearest to this * 2^exponent / divisor, which is not 0.
  std::uint64_t to_float(const FloatFormat& format, int exponent = 0, const Integer& divisor = 1) const;
  // Likewise for the square root of that, which is not negative. The exponent is even.
  std::uint64_t root_to_float(const FloatFormat& format, int exponent, const Integer& divisor) const;
  double to_double() const;
  // In digits if it has up to 64 bits, and else about.
  std::string to_string() const;

  bool operator==(const Integer&) const = default;
  friend std::strong_ordering operator<=>(const Integer& left, const Integer& right);
  Integer operator-() const { return {!negative_, limbs_}; }
  friend Integer operator+(const Integer& left, const Integer& right);
  friend Integer operator-(const Integer& left, const Integer& right) { return left + -right; }
  friend Integer operator*(const Integer& left, const Integer& right);
  friend Integer operator&(const Integer& left, const Integer& right);
  friend Integer operator|(const Integer& left, const Integer& right) {
    return left + right - (left & right);
  }
  friend Integer operator^(const Integer& left, const Integer& right) {
    return (left | right) - (left & right);
  }
  Integer operator<<(std::uint64_t count) const;
  Integer operator>>(std::uint64_t count) const { return divided(Integer(1) << count).first; }
  // The quotient and the remainder. `divisor` is not 0.
  std::pair<Integer, Integer> divided(const Integer& divisor) const;

 private:
  Integer(bool negative, Limbs limbs);
  Limbs words(std::size_t count) const;
  // If 64 bits hold it.
  std::optional<std::uint64_t> magnitude() const;

  bool negative_ = false;
  Limbs limbs_;  // the magnitude, lowest first, with no zero on top
};

}  // namespace clserve
