// The first rows of a table, and how titles, headers and units differ from data.
#pragma once

#include <vector>

#include "formats/table/cell.hpp"
#include "formats/table/cursor.hpp"

namespace clserve::table {

// How many rows the guesses about a file rest on. All rows are then held to those guesses.
inline constexpr std::size_t sampled_rows = 1000;

struct Row {
  // Of a longer row, only this many cells are looked at.
  static constexpr std::size_t most_cells = 1 << 16;

  // Reads the row that `cursor` has just moved to.
  explicit Row(Cursor& cursor);
  // Reads one line by itself.
  static Row of(std::string_view line, char separator, std::uint64_t line_number = 1);

  CellKind kind(std::uint64_t at) const { return at < kinds.size() ? kinds[at] : CellKind::Empty; }
  std::string_view cell(std::size_t column) const { return column < cells.size() ? cells[column] : ""; }
  bool only_numbers() const { return numbers > 0 && numbers == filled; }
  bool is_labelled() const { return kind(0) == CellKind::Word; }
  bool is_like(const Row& other) const {
    return numbers > 0 && length == other.length && is_labelled() == other.is_labelled();
  }

  Cursor start;
  std::vector<std::string_view> cells;
  std::vector<CellKind> kinds;
  std::size_t length = 0;  // all cells
  std::size_t width = 0;   // without the empty ones at its end
  std::size_t margin = 0;  // the empty ones at its start
  std::size_t filled = 0;
  std::size_t numbers = 0;
};

// Each of these judges a row by `data`, a row of numbers below it.

// A row of data, even if a cell of it is bad.
bool looks_like_data(const Row& row, const Row& data);
// A row that can stand between a header and the data: units, or more names.
bool looks_like_subheader(const Row& row, const Row& data);
// A row with a name for each column; pandas leaves the first one unnamed.
bool names_every_column(const Row& row, const Row& data);
// A row with a word where `data` has one too, in a column of labels.
bool has_label(const Row& row, const Row& data);
// One word for several values, such as OVLD. A header's names differ.
bool repeats_one_word(const Row& row, const Row& data);
// A row that nothing but its place tells from a row of gaps.
bool could_be_gaps(const Row& row, const Row& data);
bool holds_only_units(const Row& row);

// Whether the cells from `first` on are 0, 1, 2, ..., as pandas names columns that have no names.
bool counts_from_zero(const Row& row, std::size_t first);

}  // namespace clserve::table
