// Rows of totals, whose numbers would pass for data.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace clserve::table {

// How much a row's labels suggest that it sums up the rows above it.
enum class Hint { None, OddLabel, SummaryWord, Total };

// Of a cell that holds no value.
Hint hint_in(std::string_view cell);

// The first of the last rows, which all have a hint.
struct Suspect {
  Hint hint = Hint::None;  // the strongest of them
  std::string label;
  std::uint64_t line = 0;
  std::uint64_t rows_before = 0;
};

// Whether a row of a matrix holds about the sum or the mean of those above it, in the first column.
bool sums_up(std::span<const double> values, std::size_t width, std::size_t row);

}  // namespace clserve::table
