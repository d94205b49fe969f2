// From text to values. Each is rounded once, and one that its dtype cannot hold is refused by name.
//
// Numerals::text holds a numeral for each element, parted by spaces; whatever comes after those means
// nothing. A numeral is a decimal such as -1.5e3, or nan, inf or infinity in any letter case. A gap
// is a question mark, which reads as nan and needs no space after it.
#pragma once

#include "model/requests/array_spec.hpp"

namespace clserve {

inline constexpr std::string_view gap_numeral = "?";

Array to_array(const Numerals& numerals, DType dtype, std::string_view field, Budget& budget);

// The bytes of one number, in the low end of the result.
std::uint64_t to_bits(std::string_view numeral, DType dtype, std::string_view field);

// The nearest double, which may be infinite; nothing unless all of `text` is a numeral.
std::optional<double> to_double(std::string_view text);

// Whether a numeral is written as an integer: 1.0 and 1e3 are not.
bool is_integer_numeral(std::string_view numeral);

// An array with no dimensions.
Numerals lone_numeral(std::string_view numeral, Budget& budget);

// Each numeral of a short list.
std::vector<std::string> split_numerals(const Numerals& numerals);

// Takes the first numeral off a text that has one, with the space after it.
std::string_view take_numeral(std::string_view& text);

// Brings the numerals of one row after another from the order of their columns into the order of a choice.
class NumeralOrder {
 public:
  explicit NumeralOrder(const std::vector<std::size_t>& columns);

  bool moves_any() const { return moves_any_; }
  // The row ends with a space or a gap, unless it is the last.
  void rearrange(std::span<char> row);

 private:
  bool moves_any_;
  std::vector<std::size_t> places_;  // where each numeral goes
  std::vector<std::string_view> numerals_;
  std::string copy_;
};

}  // namespace clserve
