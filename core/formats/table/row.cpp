#include "formats/table/row.hpp"

#include <algorithm>

#include "formats/table/separator.hpp"

namespace clserve::table {
namespace {

// Words in the columns where `data` has a number or a date.
std::size_t words_over_values(const Row& row, const Row& data) {
  std::size_t words = 0;
  for (std::size_t column = 0; column < row.kinds.size(); ++column) {
    words += row.kind(column) == CellKind::Word && data.kind(column) != CellKind::Word;
  }
  return words;
}

}  // namespace

Row::Row(Cursor& cursor) : start(cursor) {
  while (cursor.has_cell()) {
    const std::string_view next = cursor.next_cell();
    ++length;
    if (!next.empty()) width = length;
    if (length > most_cells) continue;
    cells.push_back(next);
    kinds.push_back(kind_of(next));
  }
}

Row Row::of(std::string_view line, char separator) {
  Cursor cursor(line, separator);
  cursor.next_row();
  return Row(cursor);
}

std::size_t Row::count(CellKind wanted) const { return std::ranges::count(kinds, wanted); }

std::size_t Row::leading_empty() const {
  return std::ranges::find_if_not(cells, &std::string_view::empty) - cells.begin();
}

std::vector<Row> first_rows(std::string_view text, char separator) {
  Cursor cursor(text, separator);
  if (declared_separator(text)) cursor.next_row();
  std::vector<Row> rows;
  std::size_t cells = 0;
  while (rows.size() < sampled_rows && cells < 4 * Row::most_cells && cursor.next_row()) {
    cells += rows.emplace_back(cursor).cells.size();
  }
  return rows;
}

bool looks_like_data(const Row& row, const Row& data) {
  const std::size_t numbers = row.count(CellKind::Number);
  const std::size_t words = words_over_values(row, data);
  const bool same_width = row.width == data.width;
  if (numbers > (same_width ? 0 : words)) return true;
  return words == 0 && row.count(CellKind::DataLike) > 0 && (same_width || row.length == data.length);
}

bool looks_like_subheader(const Row& row, const Row& data) {
  if (looks_like_data(row, data)) return false;
  const bool bracketed_or_ruled = row.cell(row.leading_empty()).find_first_of("[(-=:") == 0;
  return words_over_values(row, data) >= 2 ||
         (holds_only_units(row) && (bracketed_or_ruled || !has_label(row, data)));
}

bool names_every_column(const Row& row, const Row& data) {
  if (row.width != data.width) return false;
  for (std::size_t column = data.leading_empty() + 1; column < data.kinds.size(); ++column) {
    if (row.kind(column) == CellKind::Empty && data.kind(column) != CellKind::Empty) return false;
  }
  return true;
}

bool has_label(const Row& row, const Row& data) {
  return row.count(CellKind::Word) > words_over_values(row, data);
}

bool holds_only_units(const Row& row) {
  return std::ranges::all_of(row.cells,
                             [](std::string_view cell) { return cell.empty() || looks_like_unit(cell); });
}

bool counts_from_zero(const Row& row, std::size_t first) {
  for (std::size_t column = first; column < row.width; ++column) {
    if (row.cell(column) != std::to_string(column - first)) return false;
  }
  return row.width > first;
}

}  // namespace clserve::table
