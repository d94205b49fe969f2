#include "formats/numerals.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "formats/decimal.hpp"
#include "formats/elements.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

std::string_view numeral_at(const char* first, const char* end) {
  return {first, std::find(first, end, ' ')};
}

// Each read_numeral gives the end of the numeral at `first`, or null if `value` cannot hold it.

template <std::floating_point T>
const char* read_numeral(const char* first, const char* end, T& value) {
  const char* last = fast_float::from_chars(first, end, value).ptr;
  const bool overflowed = std::isinf(value) && (is_digit(last[-1]) || last[-1] == '.');
  return overflowed ? nullptr : last;
}

// Only a double that lies exactly between two float16 can round differently from the numeral behind it.
double off_half_tie(double value, std::string_view numeral) {
  constexpr std::uint64_t bits_below_a_tie = (std::uint64_t{1} << 41) - 1;
  if ((std::bit_cast<std::uint64_t>(value) & bits_below_a_tie) != 0 || !std::isnormal(value)) return value;
  const double inner = std::nextafter(value, 0.0);
  const double outer = std::nextafter(value, 2 * value);
  if (to_half(inner).bits == to_half(outer).bits) return value;
  const std::optional<Decimal> written = Decimal::parse(numeral);
  const std::optional<Decimal> tie = Decimal::parse(str::format("{:.30e}", value));
  if (!written || !tie) return value;
  const std::strong_ordering order = written->compare_magnitude(*tie);
  if (std::is_eq(order)) return value;
  return std::is_lt(order) ? inner : outer;
}

const char* read_numeral(const char* first, const char* end, Half& value) {
  double wide = 0;
  const char* last = read_numeral(first, end, wide);
  if (!last) return nullptr;
  value = to_half(off_half_tie(wide, {first, last}));
  return std::isinf(to_float(value)) && !std::isinf(wide) ? nullptr : last;
}

template <std::integral T>
const char* read_numeral(const char* first, const char* end, T& value) {
  const auto [last, error] = std::from_chars(first, end, value);
  if (error == std::errc() && (last == end || *last == ' ')) return last;

  const std::string_view numeral = numeral_at(first, end);  // 2.0 and 1e3 are whole numbers too
  const std::optional<Decimal> decimal = Decimal::parse(numeral);
  if (!decimal) return nullptr;
  const std::optional<std::uint64_t> magnitude = decimal->whole_magnitude();
  using Limits = std::numeric_limits<T>;
  const std::uint64_t most =
      decimal->negative() ? 0 - static_cast<std::uint64_t>(Limits::min()) : Limits::max();
  if (!magnitude || *magnitude > most) return nullptr;
  value = static_cast<T>(decimal->negative() ? 0 - *magnitude : *magnitude);
  return first + numeral.size();
}

}  // namespace

Array to_array(const Numerals& numerals, DType dtype, std::string_view field, Budget& budget) {
  BlockWriter values(budget, bytes_of(dtype, numerals.shape));
  const std::uint64_t count = count_of(numerals.shape);
  visit_dtype(dtype, [&]<class T>(T) {
    const char* next = count > 0 ? numerals.text->data() : nullptr;
    const char* const end = count > 0 ? next + numerals.text->size() : nullptr;
    std::vector<T> batch;
    for (std::uint64_t done = 0; done < count; done += batch.size()) {
      batch.resize(std::min<std::uint64_t>(count - done, 32768));
      for (T& value : batch) {
        const char* last = read_numeral(next, end, value);
        if (!last) {
          const std::uint64_t index = done + (&value - batch.data());
          throw misfit(field, element_name(field, numerals.shape, index), numeral_at(next, end), dtype);
        }
        next = last == end ? end : last + 1;
      }
      values.append({reinterpret_cast<const char*>(batch.data()), batch.size() * sizeof(T)});
    }
  });
  return {dtype, numerals.shape, values.finish()};
}

std::uint64_t to_bits(std::string_view numeral, DType dtype, std::string_view field) {
  if (!to_double(numeral)) {
    throw invalid(field, str::format("'{}' must be a number, not {}.", field, str::quote(numeral)));
  }
  return visit_dtype(dtype, [&]<class T>(T value) {
    if (!read_numeral(numeral.data(), numeral.data() + numeral.size(), value)) {
      throw misfit(field, field, numeral, dtype);
    }
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    return bits;
  });
}

std::optional<double> to_double(std::string_view text) {
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto [last, error] = fast_float::from_chars(text.data(), end, value);
  if (error == std::errc::invalid_argument || last != end) return std::nullopt;
  return value;
}

bool is_integer_numeral(std::string_view numeral) {
  return std::ranges::all_of(numeral, [](char letter) { return is_digit(letter) || letter == '-'; });
}

Numerals lone_numeral(std::string_view numeral, Budget& budget) {
  return {{}, is_integer_numeral(numeral), Block::copy_of(budget, numeral)};
}

std::vector<std::string> split_numerals(const Numerals& numerals) {
  std::vector<std::string> each(count_of(numerals.shape));
  std::size_t next = 0;
  for (std::string& numeral : each) {
    const std::string_view rest = numerals.text->bytes().substr(next);
    numeral = rest.substr(0, rest.find(' '));
    next += numeral.size() + 1;
  }
  return each;
}

}  // namespace clserve
