#pragma once

#include <string_view>
#include <utility>

#include "formats/text/decimal.hpp"
#include "formats/text/words.hpp"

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
  // Which lines with nothing in them are rows.
  enum class Keep { None, EmptyRows, BlankLines };

  Cursor(std::string_view text, char separator, std::uint64_t lines_before = 0, Keep keeps = Keep::None)
      : at_(text.data()),
        end_(at_ + text.size()),
        separator_(separator),
        keeps_(keeps),
        lines_(lines_before) {}

  // Moves to the next line that is neither a comment nor empty. False at the end.
  bool next_row() {
    while (in_row_) next_cell();
    comment_ = {};
    if (at_ == end_ || *at_ < '-' || *at_ > '9') return skip_to_row();
    row_line_ = ++lines_;
    return in_row_ = true;
  }

  bool has_cell() const { return in_row_; }

  // The next cell, without its quotes and outer spaces.
  [[gnu::always_inline]] std::string_view next_cell() {
    if (separator_ == spaces || separator_ == wide_gaps || at_ == end_ ||
        static_cast<signed char>(*at_) <= '"')
      return next_odd_cell();
    const char* const first = std::exchange(at_, separator_or_line_end());
    const std::string_view cell(first, at_);
    pass_cell_end();
    return cell.empty() || !is_digit(cell.back()) ? trimmed(cell) : cell;
  }

  // Passes up to `most` cells of this row for as long as they are bare numbers such as -12.5e3, as nearly all
  // are. Each goes to `take(number, mark, integer)`, with the place of its decimal mark or null.
  template <class Take>
  std::size_t take_plain_numbers(std::size_t most, char decimal, Take take);

  // Ends the text early, at the start of a line.
  void stop_at(const char* end) { end_ = end; }
  void keep(Keep keeps) { keeps_ = keeps; }

  char separator() const { return separator_; }
  Keep keeps() const { return keeps_; }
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

  bool is_row(std::string_view line) const;
  bool skip_to_row();
  bool ends_cell(const char* place) const;
  const char* skip_padding(const char* place) const;
  const char* closing_quote() const;
  const char* cell_end() const;
  // One that may have padding or quotes.
  std::string_view next_odd_cell();

  static std::uint64_t line_ends(std::uint64_t word) {
    return words::equal_to(word, '\n') | words::equal_to(word, '\r');
  }
  [[gnu::always_inline]] const char* separator_or_line_end() const {
    return words::find(at_, end_, [this](std::uint64_t word) {
      return line_ends(word) | words::equal_to(word, separator_);
    });
  }

  void pass_line_end() {
    in_row_ = false;
    if (at_ == end_ || *at_++ != '\r') return;
    at_ += rest().starts_with("\r\n") ? 2 : rest().starts_with('\n');  // Python's csv may double the CR
  }

  [[gnu::always_inline]] void pass_cell_end() {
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
  Keep keeps_;
  bool in_row_ = false;
  std::uint64_t lines_;
  std::uint64_t row_line_ = 0;
  std::string_view comment_;
};

template <class Take>
std::size_t Cursor::take_plain_numbers(std::size_t most, char decimal, Take take) {
  const char* const end = end_;
  const char separator = separator_;
  const char* first = at_;
  std::size_t taken = 0;
  while (taken < most && decimal != separator && end - first >= words::bytes_to_spare) {
    if (*first == ' ') {
      ++first;
      continue;
    }
    const bool negative = *first == '-';
    const std::uint32_t stops = words::not_digit_bits(first) & ~std::uint32_t{negative};
    const char* const past_whole = first + std::countr_zero(stops);
    if (past_whole == first + negative) break;
    const char* const mark = *past_whole == decimal ? past_whole : nullptr;
    const char* last = mark ? first + std::countr_zero(stops & (stops - 1)) : past_whole;
    bool integer = !mark;
    if (*last != separator && *last != '\n') [[unlikely]] {
      last = words::past_digits(last, end);
      if (end - last > 2 && (*last == 'e' || *last == 'E')) {
        const char* const exponent = last + 1 + ((last[1] == '-') | (last[1] == '+'));
        if (is_digit(*exponent)) last = words::past_digits(exponent, end);
        integer = false;
      }
      if (last == end || (*last != separator && !is_line_end(*last))) break;
    }
    const bool row_goes_on = *last == separator && separator != spaces && separator != no_separator;
    take(std::string_view(first, last), mark, integer);
    ++taken;
    first = last + 1;
    at_ = row_goes_on ? first : last;
    if (row_goes_on) continue;
    pass_cell_end();
    if (!in_row_) break;
    first = at_;
  }
  return taken;
}

}  // namespace clserve::table
