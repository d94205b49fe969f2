#pragma once

#include <cstdint>
#include <string_view>

#include "formats/decimal.hpp"

namespace clserve::table {

// Separators that are not just their own character.
inline constexpr char spaces = ' ';         // any run of spaces and tabs
inline constexpr char wide_gaps = '\v';     // two spaces or a tab, as between names that hold spaces
inline constexpr char no_separator = '\n';  // each line is one cell

// Without the spaces around it, no-break ones included.
std::string_view trimmed(std::string_view cell);

// Walks a text row by row and cell by cell. A copy remembers a place.
class Cursor {
 public:
  Cursor(std::string_view text, char separator)
      : at_(text.data()), end_(text.data() + text.size()), separator_(separator) {}

  // Moves to the next line that is neither a comment nor only separators. False at the end.
  bool next_row() {
    while (in_row_) next_cell();
    comment_ = {};
    if (at_ == end_ || !is_digit(*at_)) return skip_to_row();
    row_line_ = ++lines_;
    return in_row_ = true;
  }

  bool has_cell() const { return in_row_; }

  // The next cell, without its quotes and outer spaces.
  std::string_view next_cell();

  // Takes the next cell only if it is a bare number such as -12.5e3, as nearly all are. `mark` is then
  // the place of its decimal mark, or null; `integer` is cleared unless it is written as one.
  std::string_view next_plain_number(char decimal, const char*& mark, bool& integer);

  char separator() const { return separator_; }
  std::uint64_t line() const { return row_line_; }
  // Lines that have been begun, skipped ones included.
  std::uint64_t lines() const { return lines_; }
  // The last comment between this row and the one before, without its #.
  std::string_view comment() const { return comment_; }
  std::string_view rest() const { return {at_, end_}; }
  std::string_view rest_of_line() const;

 private:
  static bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }
  static bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

  bool skip_to_row();
  bool ends_cell(const char* place) const;
  const char* skip_padding(const char* place) const;
  const char* closing_quote() const;
  const char* skip_digits(const char* place) const;

  void pass_line_end() {
    in_row_ = false;
    if (at_ != end_ && *at_++ == '\r' && at_ != end_ && *at_ == '\n') ++at_;
  }

  void pass_cell_end() {
    if (separator_ == spaces || separator_ == wide_gaps) {
      while (at_ != end_ && is_blank(*at_)) ++at_;
    } else if (at_ != end_ && !is_line_end(*at_)) {
      ++at_;
      return;
    }
    if (at_ == end_ || is_line_end(*at_)) pass_line_end();
  }

  const char* at_;
  const char* end_;
  char separator_;
  bool in_row_ = false;
  std::uint64_t lines_ = 0;
  std::uint64_t row_line_ = 0;
  std::string_view comment_;
};

inline const char* Cursor::skip_digits(const char* place) const {
  while (place != end_ && is_digit(*place)) ++place;
  return place;
}

inline std::string_view Cursor::next_plain_number(char decimal, const char*& mark, bool& integer) {
  const char* first = at_;
  while (first != end_ && *first == ' ') ++first;
  const char* const digits = first + (first != end_ && *first == '-');
  const char* const past_whole = skip_digits(digits);
  if (past_whole == digits) return {};
  const char* last = past_whole;
  mark = last != end_ && *last == decimal && decimal != separator_ ? last : nullptr;
  if (mark) last = skip_digits(last + 1);
  if (end_ - last > 2 && (*last == 'e' || *last == 'E')) {
    const char* const exponent = last + 1 + (last[1] == '-' || last[1] == '+');
    if (is_digit(*exponent)) last = skip_digits(exponent);
  }
  if (last != end_ && *last != separator_ && !is_line_end(*last)) return {};
  integer &= last == past_whole;
  at_ = last;
  pass_cell_end();
  return {first, last};
}

}  // namespace clserve::table
