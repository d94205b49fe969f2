#include "formats/table/row.hpp"

#include <algorithm>

namespace clserve::table {

Row::Row(Cursor& cursor) : start(cursor) {
  while (cursor.has_cell()) {
    const std::string_view next = cursor.next_cell();
    ++length;
    if (!next.empty()) width = length;
    if (length > most_cells) continue;
    cells.push_back(next);
    filled += !next.empty();
    margin += filled == 0;
    numbers += kinds.emplace_back(kind_of(next)) == CellKind::Number;
  }
}

Row Row::of(std::string_view line, char separator, std::uint64_t line_number) {
  Cursor cursor(line, separator, line_number - 1);
  cursor.next_row();
  return Row(cursor);
}

// The row's words in the columns where `data` has a number or a date.
static std::vector<std::string_view> words_over_values(const Row& row, const Row& data) {
  std::vector<std::string_view> words;
  for (std::size_t column = 0; column < row.kinds.size(); ++column) {
    if (row.kind(column) == CellKind::Word && data.kind(column) != CellKind::Word)
      words.push_back(row.cell(column));
  }
  return words;
}

bool looks_like_data(const Row& row, const Row& data) {
  const std::size_t words = words_over_values(row, data).size();
  const bool same_width = row.width == data.width;
  if (row.numbers > (same_width ? 0 : words)) return true;
  if (!same_width && row.length != data.length) return false;
  for (std::size_t column = 0; column < row.kinds.size(); ++column) {
    const bool is_date = data.kind(column) == CellKind::DataLike && has_digit(row.cell(column)) &&
                         (column == 0 || row.start.separator() != spaces);
    if (row.kind(column) == CellKind::DataLike && (words == 0 || is_date)) return true;
  }
  return has_label(row, data) && repeats_one_word(row, data);
}

bool looks_like_subheader(const Row& row, const Row& data) {
  if (looks_like_data(row, data)) return false;
  const bool bracketed_or_ruled = row.cell(row.margin).find_first_of("[(-=:") == 0;
  return words_over_values(row, data).size() >= 2 ||
         (holds_only_units(row) && (bracketed_or_ruled || !has_label(row, data)));
}

bool names_every_column(const Row& row, const Row& data) {
  if (row.width != data.width) return false;
  for (std::size_t column = data.margin + 1; column < data.kinds.size(); ++column) {
    if (row.kind(column) == CellKind::Empty && data.kind(column) != CellKind::Empty) return false;
  }
  return true;
}

bool has_label(const Row& row, const Row& data) {
  return std::ranges::count(row.kinds, CellKind::Word) > std::ssize(words_over_values(row, data));
}

bool repeats_one_word(const Row& row, const Row& data) {
  const std::vector<std::string_view> words = words_over_values(row, data);
  return words.size() > 1 && std::ranges::count(words, words[0]) == std::ssize(words) &&
         !looks_like_unit(words[0]);
}

bool could_be_gaps(const Row& row, const Row& data) {
  const bool is_markdown = row.start.separator() == '|';
  return row.length == data.length &&
         std::ranges::none_of(words_over_values(row, data), [&](std::string_view word) {
           return has_digit(word) || (looks_like_unit(word) && (word != "---" || is_markdown));
         });
}

bool holds_only_units(const Row& row) {
  return std::ranges::all_of(row.cells, [](auto cell) { return cell.empty() || looks_like_unit(cell); });
}

bool counts_from_zero(const Row& row, std::size_t first) {
  for (std::size_t column = first; column < row.width; ++column) {
    if (row.cell(column) != std::to_string(column - first)) return false;
  }
  return row.width > first;
}

}  // namespace clserve::table
