// What one cell holds.
#pragma once

#include <string>
#include <string_view>

namespace clserve::table {

struct Marks {
  char decimal = '.';
  char thousands = 0;           // beside spaces and apostrophes, which can mean nothing else inside a cell
  bool needs_decimals = false;  // a number cannot end with its decimal mark
};

// For as long as a file's marks are open. "1." is a number, but "1," may be one with a separator after it.
inline constexpr Marks point_marks{'.', ','};        // 1,234.5
inline constexpr Marks comma_marks{',', '.', true};  // 1.234,5

enum Spelling { NoNumber, Plain, WithThousands };

// Rewrites a cell as a numeral, which is never longer.
Spelling read_number(std::string_view cell, Marks marks, std::string& numeral);

enum class CellKind {
  Empty,
  Number,    // with one set of marks or the other
  DataLike,  // a date, a mistyped number, or a missing value such as #N/A
  Word,
};

CellKind kind_of(std::string_view cell);

// "mV", "[s]", "m/s", "-----"
bool looks_like_unit(std::string_view cell);

// How much a row's labels suggest that it sums up the rows above it.
enum class Hint { None, OddLabel, SummaryWord, Total };
Hint hint_in(std::string_view label);

// A cell that has none, and is no number such as nan, is a gap.
bool has_digit(std::string_view cell);

inline bool holds(std::string_view text, char letter) { return text.find(letter) != std::string_view::npos; }

}  // namespace clserve::table
