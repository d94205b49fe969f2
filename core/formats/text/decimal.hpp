#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace clserve {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// The exact value of a finite numeral, for the questions that a double cannot answer.
class Decimal {
 public:
  // Nothing unless all of `numeral` is a finite number, such as -12.5e3.
  static std::optional<Decimal> parse(std::string_view numeral);

  bool negative() const { return negative_; }
  // The magnitude, if it is a whole number below 2^64.
  std::optional<std::uint64_t> whole_magnitude() const;
  // Neither may be zero.
  std::strong_ordering compare_magnitude(const Decimal& other) const;

 private:
  // The magnitude is 0.digits_ times ten to the exponent_.
  bool negative_ = false;
  std::string digits_;  // no zero at either end
  std::int64_t exponent_ = 0;
};

}  // namespace clserve
