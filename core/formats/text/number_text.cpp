#include "formats/text/number_text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

namespace clserve {
namespace {

// The decimal with the fewest digits that rounds to `half`, as the double that prints as that decimal.
double shortest_decimal(Half half) {
  const double value = to_float(half);
  if (value == 0 || !std::isfinite(value)) return value;
  constexpr double finest = 1e12;  // every step is a whole number of these parts, so each division is exact
  for (double step = 1e4 * finest; step >= 1; step /= 10) {
    const double nearest = std::nearbyint(value * finest / step);
    // Above a power of two the gaps are wider, so the next decimal out may fit where the nearest does not.
    for (const double steps : {nearest, nearest + std::copysign(1.0, value)}) {
      const double candidate = steps * step / finest;
      if (to_half(candidate).bits == half.bits) return candidate;
    }
  }
  return value;
}

// Lays out "-1.25e+02" as Python does: without the exponent from 1e-4 up to 1e16.
void append_laid_out(std::string& text, std::string_view scientific) {
  const std::size_t mark = scientific.rfind('e');
  int exponent = 0;
  std::from_chars(scientific.data() + mark + 2, scientific.data() + scientific.size(), exponent);
  if (scientific[mark + 1] == '-') exponent = -exponent;
  if (exponent < -4 || exponent >= 16) {
    text += scientific;
    return;
  }
  std::string_view digits = scientific.substr(0, mark);
  if (digits[0] == '-') {
    text += '-';
    digits.remove_prefix(1);
  }
  const std::string_view later = digits.substr(std::min<std::size_t>(2, digits.size()));
  if (exponent < 0) {
    text.append("0.").append(-exponent - 1, '0').append(1, digits[0]).append(later);
    return;
  }
  const std::size_t before_point = std::min<std::size_t>(exponent, later.size());
  text.append(1, digits[0]).append(later.substr(0, before_point)).append(exponent - before_point, '0');
  text.append(1, '.').append(before_point < later.size() ? later.substr(before_point) : "0");
}

template <class T>
void append_value(std::string& text, T value, std::string_view quote) {
  std::array<char, 32> room{};
  char* const first = room.data();
  if constexpr (std::is_same_v<T, Half>) {
    append_value(text, shortest_decimal(value), quote);
  } else if constexpr (std::is_integral_v<T>) {
    text.append(first, std::to_chars(first, first + room.size(), value).ptr - first);
  } else if (std::isfinite(value)) {
    append_laid_out(
        text, {first, std::to_chars(first, first + room.size(), value, std::chars_format::scientific).ptr});
  } else {
    const char* infinity = value < 0 ? "-Infinity" : "Infinity";
    text.append(quote).append(std::isnan(value) ? "NaN" : infinity).append(quote);
  }
}

}  // namespace

void append_number(std::string& text, DType dtype, const void* element, std::string_view quote) {
  visit_dtype(dtype, [&]<class T>(T value) {
    std::memcpy(&value, element, sizeof value);
    append_value(text, value, quote);
  });
}

}  // namespace clserve
