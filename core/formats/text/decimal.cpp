#include "formats/text/decimal.hpp"

#include <algorithm>

namespace clserve {
namespace {

// More than any uint64, or any midpoint of two float16, has. Later digits only count as "a little more".
constexpr std::size_t most_digits = 40;

bool take_minus(std::string_view& text) {
  const bool minus = text.starts_with('-');
  if (minus || text.starts_with('+')) text.remove_prefix(1);
  return minus;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

// "e-12", or nothing at all. It saturates far beyond the length of any text.
std::optional<std::int64_t> exponent_in(std::string_view text) {
  if (text.empty()) return 0;
  if (text[0] != 'e' && text[0] != 'E') return std::nullopt;
  text.remove_prefix(1);
  const bool minus = take_minus(text);
  const std::string_view digits = take_digits(text);
  if (digits.empty() || !text.empty()) return std::nullopt;
  std::int64_t exponent = 0;
  for (const char digit : digits) exponent = std::min(exponent * 10 + (digit - '0'), std::int64_t{1} << 50);
  return minus ? -exponent : exponent;
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view numeral) {
  Decimal value;
  value.negative_ = take_minus(numeral);
  const std::string_view whole = take_digits(numeral);
  if (numeral.starts_with('.')) numeral.remove_prefix(1);
  const std::string_view fraction = take_digits(numeral);
  const std::optional<std::int64_t> exponent = exponent_in(numeral);
  if (!exponent || (whole.empty() && fraction.empty())) return std::nullopt;

  value.exponent_ = *exponent + static_cast<std::int64_t>(whole.size());
  for (const std::string_view part : {whole, fraction}) {
    for (const char digit : part) {
      if (value.digits_.empty() && digit == '0') {
        --value.exponent_;
      } else if (value.digits_.size() < most_digits) {
        value.digits_ += digit;
      } else if (digit != '0') {
        value.digits_.back() = '1';
      }
    }
  }
  value.digits_.erase(value.digits_.find_last_not_of('0') + 1);
  return value;
}

std::optional<std::uint64_t> Decimal::whole_magnitude() const {
  if (digits_.empty()) return 0;
  if (exponent_ < std::ssize(digits_)) return std::nullopt;
  std::uint64_t magnitude = 0;
  for (std::int64_t place = 0; place < exponent_; ++place) {
    const int digit = place < std::ssize(digits_) ? digits_[place] - '0' : 0;
    if (__builtin_mul_overflow(magnitude, 10, &magnitude)) return std::nullopt;
    if (__builtin_add_overflow(magnitude, digit, &magnitude)) return std::nullopt;
  }
  return magnitude;
}

std::strong_ordering Decimal::compare_magnitude(const Decimal& other) const {
  return exponent_ != other.exponent_ ? exponent_ <=> other.exponent_ : digits_.compare(other.digits_) <=> 0;
}

}  // namespace clserve
