#include "formats/text/numerals.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <future>
#include <numeric>
#include <utility>

#include "formats/elements.hpp"
#include "formats/text/decimal.hpp"
#include "formats/text/pieces.hpp"
#include "formats/text/words.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

std::string_view numeral_at(const char* first, const char* end) {
  if (first != end && *first == gap_numeral[0]) return gap_numeral;
  return {first, std::find(first, end, ' ')};
}

// Nearly every numeral is short: a few digits and perhaps a point, as in -12.375. On those this is 1.6 to 1.8
// times as fast as fast_float 3.9.
struct ShortNumeral {
  const char* last = nullptr;  // null if the numeral is not of this kind
  bool negative = false;
  std::int64_t digits = 0;  // below 10^15, so a double holds them
  int decimals = 0;
};

constexpr std::array<std::int64_t, 9> powers_of_ten{1,       10,        100,        1000,       10'000,
                                                    100'000, 1'000'000, 10'000'000, 100'000'000};

[[gnu::always_inline]] inline ShortNumeral read_short(const char* first, const char* end) {
  if (end - first < words::bytes_to_spare) return {};
  const bool negative = *first == '-';
  const std::uint32_t stops = words::not_digit_bits(first) & ~std::uint32_t{negative};
  const int point = std::countr_zero(stops);
  const int places = point - negative;
  if (places < 1 || places > 8) return {};
  const std::int64_t whole = words::value_of_digits(words::load(first + negative, end), places);
  if (first[point] == ' ') return {first + point, negative, whole};

  const int length = std::countr_zero(stops & (stops - 1));
  const int decimals = length - point - 1;
  if (first[point] != '.' || first[length] != ' ' || decimals < 1 || decimals > 8) return {};
  const std::int64_t fraction = words::value_of_digits(words::load(first + point + 1, end), decimals);
  return {first + length, negative, whole * powers_of_ten[decimals] + fraction, decimals};
}

// Most integers lie within one word, which takes half the work.
[[gnu::always_inline]] inline ShortNumeral read_short_integer(const char* first, const char* end) {
  const std::uint64_t word = words::load(first, end);
  const int places = words::first_flag(words::not_digits(word));
  if (places == 0 || places == 8 || static_cast<char>(word >> 8 * places) != ' ')
    return read_short(first, end);
  return {first + places, false, words::value_of_digits(word, places)};
}

// False where the answer needs more care, which read_numeral takes.
template <class T>
bool from_short(const ShortNumeral& numeral, T& value) {
  const int sign = 1 - 2 * numeral.negative;
  if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(sign * numeral.digits);
    return numeral.decimals == 0 && std::in_range<T>(sign * numeral.digits);
  } else if constexpr (std::is_floating_point_v<T>) {
    // Both are exact, so their quotient is rounded once. A float differs from that only at its own ties.
    const double wide =
        static_cast<double>(numeral.digits) / static_cast<double>(sign * powers_of_ten[numeral.decimals]);
    value = static_cast<T>(wide);
    return std::is_same_v<T, double> || (std::bit_cast<std::uint64_t>(wide) & 0x1FFF'FFFF) != 0x1000'0000;
  } else {
    return false;
  }
}

const char* skip_spaces(const char* place, const char* end) {
  if (place != end && *place != ' ') return place;
  return words::find(place, end, [](std::uint64_t word) { return word ^ words::each_byte(' '); });
}

// Each read_numeral gives the end of the numeral at `first`, or null if `value` cannot hold it.

template <std::floating_point T>
const char* read_numeral(const char* first, const char* end, T& value) {
  if (*first == gap_numeral[0]) {
    value = std::numeric_limits<T>::quiet_NaN();
    return first + 1;
  }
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

// Fills `batch` from the numerals at `next`. Gives how many fitted; `next` is then at the first that did not.
template <class T>
std::size_t read_batch(const char*& next, const char* end, std::span<T> batch) {
  const char* place = next;
  std::size_t done = 0;
  for (; done < batch.size(); ++done) {
    place = skip_spaces(place, end);
    const ShortNumeral numeral =
        std::is_integral_v<T> ? read_short_integer(place, end) : read_short(place, end);
    const char* last = numeral.last && from_short(numeral, batch[done])
                           ? numeral.last
                           : read_numeral(place, end, batch[done]);
    if (!last) break;
    place = last + (last != end && *last == ' ');
  }
  next = place;
  return done;
}

// The numerals in a text that ends with a space.
std::uint64_t count_numerals(std::string_view text) {
  constexpr std::size_t run = 128;  // a fixed length lets the compiler vectorise the loop
  const auto ends_at = [&](std::size_t at) {
    return (int{text[at] != ' '} & int{text[at + 1] == ' '}) | int{text[at] == gap_numeral[0]};
  };
  std::uint64_t count = 0;
  std::size_t at = 0;
  for (; at + run < text.size(); at += run) {
    std::uint8_t ends = 0;
    for (std::size_t step = 0; step < run; ++step) ends += ends_at(at + step);
    count += ends;
  }
  for (; at + 1 < text.size(); ++at) count += ends_at(at);
  return count;
}

// Converts the elements from `first` up to `past_last`, whose numerals `text` starts with.
void convert_piece(std::string_view text, std::uint64_t first, std::uint64_t past_last, const Array& array,
                   Block& values, std::string_view field) {
  constexpr std::uint64_t batch_bytes = 256 * 1024;  // fresh pages are filled while they are in the cache
  const char* next = text.data();
  const char* const end = next + text.size();
  visit_dtype(array.dtype, [&]<class T>(T) {
    while (first < past_last) {
      const std::span<T> batch =
          values.as<T>().subspan(first, std::min(past_last - first, batch_bytes / sizeof(T)));
      values.prefault(first * sizeof(T), batch.size_bytes());
      const std::size_t fitted = read_batch(next, end, batch);
      first += fitted;
      if (fitted == batch.size()) continue;
      const std::string_view numeral = numeral_at(next, end);
      throw misfit(field, element_name(field, array.shape, first), numeral == gap_numeral ? "a gap" : numeral,
                   array.dtype);
    }
  });
}

}  // namespace

Array to_array(const Numerals& numerals, DType dtype, std::string_view field, Budget& budget) {
  const std::shared_ptr<Block> values = Block::create(budget, bytes_of(dtype, numerals.shape));
  Array array{dtype, numerals.shape, values, numerals.columns};
  const std::uint64_t count = array.count();
  if (count == 0) return array;
  const std::vector<std::string_view> pieces = pieces_for_cores(numerals.text->bytes(), ' ');
  if (pieces.size() == 1) {
    convert_piece(pieces[0], 0, count, array, *values, field);
    return array;
  }
  std::vector<std::future<void>> conversions;
  std::uint64_t first = 0;
  for (const std::string_view& piece : pieces) {
    const std::uint64_t past_last =
        &piece == &pieces.back() ? count : std::min(count, first + count_numerals(piece));
    conversions.push_back(
        std::async(convert_piece, piece, first, past_last, std::cref(array), std::ref(*values), field));
    first = past_last;
  }
  for (std::future<void>& conversion : conversions) conversion.get();
  return array;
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
  std::string_view rest = numerals.text->bytes();
  for (std::string& numeral : each) numeral = take_numeral(rest);
  return each;
}

std::string_view take_numeral(std::string_view& text) {
  const char* const end = text.data() + text.size();
  const char* const first = skip_spaces(text.data(), end);
  const std::string_view numeral = numeral_at(first, end);
  text = {first + numeral.size(), end};
  if (text.starts_with(' ')) text.remove_prefix(1);
  return numeral;
}

NumeralOrder::NumeralOrder(const std::vector<std::size_t>& columns)
    : moves_any_(!std::ranges::is_sorted(columns)), places_(columns.size()), numerals_(columns.size()) {
  std::iota(places_.begin(), places_.end(), 0);
  std::ranges::sort(places_, {}, [&](std::size_t place) { return columns[place]; });
}

void NumeralOrder::rearrange(std::span<char> row) {
  std::string_view rest = copy_.assign(row.data(), row.size());
  for (const std::size_t place : places_) numerals_[place] = take_numeral(rest);
  std::ranges::fill(row, ' ');
  std::size_t next = 0;
  for (const std::string_view numeral : numerals_) {
    std::ranges::copy(numeral, &row[next]);
    next += numeral.size() + (numeral != gap_numeral);
  }
}

}  // namespace clserve
