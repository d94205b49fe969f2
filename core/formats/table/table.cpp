#include "formats/table/table.hpp"

#include <algorithm>
#include <cstring>
#include <future>

#include "formats/numerals.hpp"
#include "formats/pieces.hpp"
#include "formats/table/marks.hpp"
#include "formats/table/totals.hpp"
#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve {
namespace table {
namespace {

// What has been read, from the table's start to the end of one piece.
struct Tally {
  std::uint64_t rows = 0;
  std::uint64_t lines = 0;
  bool all_integers = true;
  std::optional<Problem> summary;  // the last rows look like totals
};

// Holds every row in one piece of a table to the layout, and blanks out all of its text but the numbers.
// Pieces are read side by side, so each waits for the tally before it only at its end, or to report a fault.
class PieceReader {
 public:
  PieceReader(const TableOptions& options, const Layout& layout, Marks marks, Cursor cursor, char* start,
              std::shared_future<Tally> before)
      : options_(options),
        layout_(layout),
        marks_(marks),
        cursor_(cursor),
        done_(start),
        before_(std::move(before)) {}

  Tally operator()() {
    const bool has_labels = layout_.past_last - layout_.first < layout_.width - layout_.margin;
    for (; rows_ < options_.rows && (cursor_.has_cell() || cursor_.next_row()); ++rows_) {
      read_row();
      if (has_labels && totals_.end_row(cursor_.line())) throw total_row();
    }
    blank_out(done_, cursor_.rest().data());

    Tally tally = before();
    if (rows_ > 0) tally.summary.reset();
    if (rows_ < options_.rows && totals_.ends_with_summary()) tally.summary = total_row();
    tally.rows += rows_;
    tally.lines += cursor_.lines();
    tally.all_integers &= all_integers_;
    return tally;
  }

 private:
  // Throws the fault of an earlier piece, if there is one.
  Tally before() const { return before_.valid() ? before_.get() : Tally(); }
  std::uint64_t line() const { return before().lines + cursor_.line(); }

  void read_row() {
    std::size_t column = 0;
    while (cursor_.has_cell()) {
      if (!layout_.reads(column)) {
        pass_cell(column++);
        continue;
      }
      column += keep_plain_numbers(layout_.past_last - column);
      if (cursor_.has_cell() && layout_.reads(column)) rewrite_number(column++);
    }
    if (column < layout_.width) throw ragged(column);
  }

  std::size_t keep_plain_numbers(std::size_t most) {
    // In locals, since for all the compiler knows a write to the text could be one to a member.
    char* done = done_;
    bool all_integers = all_integers_;
    const bool other_mark = marks_.decimal != '.';
    const auto keep = [&](std::string_view number, const char* mark, bool integer) {
      if (other_mark && mark) done[mark - done] = '.';
      blank_out(done, number.data());
      done += number.data() + number.size() - done;
      all_integers &= integer;
    };
    const std::size_t kept = cursor_.take_plain_numbers(most, marks_.decimal, keep);
    done_ = done;
    all_integers_ = all_integers;
    return kept;
  }

  void rewrite_number(std::size_t column) {
    const std::string_view cell = cursor_.next_cell();
    if (!read_number(cell, marks_, numeral_)) throw bad_cell(cell, column);
    all_integers_ = all_integers_ && is_integer_numeral(numeral_);
    done_ = std::ranges::copy(numeral_, blank_out(done_, cell.data())).out;
  }

  // Gives `last`.
  static char* blank_out(char* first, const char* last) {
    if (last - first == 1) {
      *first = ' ';
    } else {
      std::memset(first, ' ', last - first);
    }
    return first + (last - first);
  }

  void pass_cell(std::size_t column) {
    const std::string_view cell = cursor_.next_cell();
    if (column >= layout_.margin && column < layout_.widest) {
      totals_.see(cell);
    } else if (!cell.empty() && column < layout_.margin) {
      throw invalid(
          options_.field,
          str::format("In '{1}', line {0} has an empty cell in {2}, where line {3} has {4}. Fill "
                      "it in, or remove the row.",
                      layout_.start.line(), options_.field, describe(column), line(), str::quote(cell)));
    } else if (!cell.empty()) {
      for (++column; cursor_.has_cell(); ++column) cursor_.next_cell();
      throw ragged(column);
    }
  }

  std::string describe(std::size_t column) const {
    return layout_.name_of(column).empty() ? str::format("column {} (counted from 0)", column)
                                           : "column " + str::quote(layout_.name_of(column));
  }

  std::string stop_before(std::uint64_t rows) const {
    rows += before().rows;
    return rows == 0 ? ""
                     : str::format(" To read only the rows above it, set {}rows={}.", options_.prefix, rows);
  }

  std::string remedy_for(std::string_view cell) const {
    const std::string& prefix = options_.prefix;
    if (kind_of(cell) == CellKind::Number) {
      return str::format(
          "The decimal mark here is '{0}'. Write all numbers alike, or set {1}decimal and {1}thousands.",
          marks_.decimal, prefix);
    }
    std::string remedy = cell.empty() ? "Fill it in, or write nan." : "Correct it, or write nan.";
    if (before().rows + rows_ > 0) return remedy + stop_before(rows_);
    if (!options_.picks_column() && layout_.width - layout_.margin > 1) {
      remedy = str::format(
          "To read one column and leave dates or labels aside, set {0}column or {0}column_index.", prefix);
      if (!layout_.names.empty()) remedy += str::format(" The columns are {}.", listed_names(layout_.names));
    }
    return layout_.names.empty() ? remedy + " If the line is a title or a header, start it with '# '."
                                 : remedy;
  }

  Problem bad_cell(std::string_view cell, std::size_t column) const {
    const std::string place = layout_.width > 1 || !layout_.names.empty() ? " in " + describe(column) : "";
    const std::string fault =
        cell.empty() ? "an empty cell" + place : str::quote(cell) + place + ", which is not a number";
    return invalid(options_.field, str::format("In '{}', line {} has {}. {}", options_.field, line(), fault,
                                               remedy_for(cell)));
  }

  Problem ragged(std::size_t cells) const {
    const char separator = cursor_.separator();
    const bool split_numbers = cells > layout_.width && (separator == ',' || separator == spaces);
    return invalid(
        options_.field,
        str::format("The rows of '{}' are ragged: line {} has {} cell{}, but line {} has {}. Give every row "
                    "the same number of cells{}.{}",
                    options_.field, line(), cells, cells == 1 ? "" : "s", layout_.width_line, layout_.width,
                    split_numbers ? ", and put quotes around those that hold the separator" : "",
                    stop_before(rows_)));
  }

  Problem total_row() const {
    const TotalsWatch::Suspect& row = totals_.suspect();
    const std::string label = row.label.empty() ? "has no label" : "is labelled " + str::quote(row.label);
    return invalid(
        options_.field,
        str::format("In '{}', line {} {}, so it looks like a total, not like data. Remove it.{}",
                    options_.field, before().lines + row.line, label, stop_before(row.rows_before)));
  }

  const TableOptions& options_;
  const Layout& layout_;
  const Marks marks_;
  Cursor cursor_;
  char* done_;  // the end of the last numeral
  std::shared_future<Tally> before_;
  std::uint64_t rows_ = 0;
  bool all_integers_ = true;
  std::string numeral_;
  TotalsWatch totals_;
};

Tally read_pieces(Block& block, const Layout& layout, const TableOptions& options) {
  const Marks marks = find_marks(layout, options);
  const std::string_view rows = layout.start.rest();
  // A line end between quotes ends no row.
  const bool whole = options.rows != TableOptions().rows || rows.find('"') != std::string_view::npos;
  const std::vector<std::string_view> pieces = whole ? std::vector{rows} : pieces_for_cores(rows, '\n');

  Cursor first = layout.start;
  first.stop_at(pieces[0].data() + pieces[0].size());
  PieceReader first_reader(options, layout, marks, first, block.data(), {});
  if (pieces.size() == 1) return first_reader();
  std::shared_future<Tally> tally = std::async(std::move(first_reader));
  for (const std::string_view piece : std::span(pieces).subspan(1)) {
    char* const start = block.data() + (piece.data() - block.data());
    tally = std::async(PieceReader(options, layout, marks, Cursor(piece, first.separator()), start, tally));
  }
  return tally.get();
}

}  // namespace
}  // namespace table

Table read_table(const Text& text, const TableOptions& options) {
  const table::Layout layout = table::find_layout(text.view(), options);
  const table::Tally tally = table::read_pieces(*text.block, layout, options);
  if (tally.summary) throw Problem(*tally.summary);

  const std::uint64_t columns = layout.past_last - layout.first;
  const bool vector = tally.rows == 1 || columns == 1;
  Table read{
      {vector ? Shape{tally.rows * columns} : Shape{tally.rows, columns}, tally.all_integers, text.block}};
  read.origin.skipped_lines = tally.lines - tally.rows;
  if (columns == 1 && !layout.name_of(layout.first).empty())
    read.origin.column = layout.name_of(layout.first);
  for (std::size_t column = layout.first; column < layout.past_last && !layout.names.empty(); ++column)
    read.numerals.columns.push_back(layout.name_of(column));
  return read;
}

}  // namespace clserve
