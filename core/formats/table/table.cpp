#include "formats/table/table.hpp"

#include <algorithm>
#include <cmath>
#include <future>

#include "formats/table/punctuation.hpp"
#include "formats/text/numerals.hpp"
#include "formats/text/pieces.hpp"

namespace clserve {
namespace table {
namespace {

// The first of the last rows, which all have a hint of being totals.
struct Suspect {
  Hint hint = Hint::None;  // the strongest of them
  std::string label;
  std::uint64_t line = 0;
  std::uint64_t rows_before = 0;
};

// What has been read, from the table's start to the end of one piece.
struct Tally {
  std::uint64_t rows = 0;
  std::uint64_t lines = 0;
  bool all_integers = true;
  GapCount gaps;
  Suspect suspect;
};

std::string describe(const Layout& layout, std::size_t column) {
  return layout.name_of(column).empty() ? str::format("column {} (counted from 0)", column)
                                        : "column " + str::quote(layout.name_of(column));
}

std::string stop_before(std::uint64_t rows, const TableOptions& options) {
  return rows == 0 ? "" : options.message(" To read only the rows above it, set {1}rows={2}.", rows);
}

std::string describe(const Suspect& row, const TableOptions& options) {
  return options.message("In '{0}', line {2} {3}", row.line,
                         row.label.empty() ? "has no label" : "is labelled " + str::quote(row.label));
}

Problem total_row(const Suspect& row, const TableOptions& options, const std::string& advice = "") {
  return options.refusal("{2}, so it looks like a total, not like data. Remove it.{3}",
                         describe(row, options), advice);
}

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
    NumeralOrder order(layout_.picks);
    for (; own_.rows < options_.rows && (cursor_.has_cell() || cursor_.next_row()); ++own_.rows) {
      char* const row_start = done_;
      read_row();
      if (hint_ != Hint::None || own_.suspect.hint != Hint::None) follow_totals();
      if (std::exchange(has_gap_, false) && options_.missing == Missing::Skip) {
        ++own_.gaps.dropped_rows;
        done_ = row_start;
      } else if (order.moves_any()) {
        done_ = blank_out(done_, cursor_.rest().data());
        order.rearrange({row_start, done_});
      }
    }
    blank_out(done_, cursor_.rest().data());

    Tally tally = before();
    if (own_.rows > 0 && tally.suspect.hint == Hint::Total) throw total_row(tally.suspect, options_);
    if (own_.rows > 0) tally.suspect = suspect();
    tally.rows += own_.rows;
    tally.lines += cursor_.lines();
    tally.all_integers &= own_.all_integers;
    tally.gaps += own_.gaps;
    return tally;
  }

 private:
  // Throws the fault of an earlier piece, if there is one.
  Tally before() const { return before_.valid() ? before_.get() : Tally(); }
  std::uint64_t line() const { return before().lines + cursor_.line(); }

  Suspect suspect() const {
    const Suspect& row = own_.suspect;
    return {row.hint, row.label, before().lines + row.line, before().rows + row.rows_before};
  }

  void read_row() {
    std::size_t column = 0;
    for (const auto& [first, past_last] : layout_.spans) {
      while (column < first && cursor_.has_cell()) pass_cell(column++);
      while (column < past_last && cursor_.has_cell()) {
        column += keep_plain_numbers(past_last - column);
        if (column < past_last && cursor_.has_cell()) rewrite_number(column++);
      }
    }
    while (cursor_.has_cell()) pass_cell(column++);
    if (column < layout_.width) throw ragged(column, layout_.width);
  }

  std::size_t keep_plain_numbers(std::size_t most) {
    // In locals, since for all the compiler knows a write to the text could be one to a member.
    char* done = done_;
    bool all_integers = own_.all_integers;
    const bool other_mark = marks_.decimal != '.';
    const auto keep = [&](std::string_view number, const char* mark, bool integer) {
      if (other_mark && mark) done[mark - done] = '.';
      blank_out(done, number.data());
      done += number.data() + number.size() - done;
      all_integers &= integer;
    };
    const std::size_t kept = cursor_.take_plain_numbers(most, marks_.decimal, keep);
    done_ = done;
    own_.all_integers = all_integers;
    return kept;
  }

  void rewrite_number(std::size_t column) {
    const std::string_view cell = cursor_.next_cell();
    if (!read_number(cell, marks_, numeral_)) {
      if (options_.missing == Missing::Refuse || has_digit(cell)) throw bad_cell(cell, column);
      note(hint_in(cell), cell);
      own_.gaps.add(column);
      has_gap_ = true;
      if (options_.missing == Missing::Skip) return;
      numeral_ = gap_numeral;  // of an empty cell, it stands on the separator
    }
    own_.all_integers = own_.all_integers && is_integer_numeral(numeral_);
    done_ = std::ranges::copy(numeral_, blank_out(done_, cell.data())).out;
  }

  // Gives `last`. One byte is the usual case.
  static char* blank_out(char* first, const char* last) {
    if (last - first != 1) return std::fill_n(first, last - first, ' ');
    *first = ' ';
    return first + 1;
  }

  void pass_cell(std::size_t column) {
    const std::string_view cell = cursor_.next_cell();
    if (column >= layout_.margin && column < layout_.widest) {
      const bool is_value =
          !cell.empty() && (is_digit(cell[0]) | (cell[0] == '-') | (cell[0] == '+') | (cell[0] == '.'));
      if (!is_value) note(hint_in(cell), cell);
      if (column != (layout_.spans[0].first == layout_.margin ? layout_.spans[0].second : layout_.margin))
        return;
      // The first cell that is not read ends a column of dates or numbers.
      const std::uint64_t rows = own_.suspect.hint != Hint::None ? own_.suspect.rows_before : own_.rows;
      if (!is_value && rows >= 2 && numbered_rows_ == rows) note(Hint::OddLabel, cell);
      numbered_rows_ += is_value;
    } else if (!cell.empty() && (column < layout_.margin || !layout_.has_remarks || has_digit(cell))) {
      const std::size_t expected = layout_.width - (column < layout_.margin ? layout_.margin : 0);
      throw ragged(column + 1 + Row(cursor_).length, expected);
    }
  }

  void note(Hint hint, std::string_view label) {
    if (hint <= hint_) return;
    hint_ = hint;
    label_ = label.substr(0, 60);
  }

  void follow_totals() {
    Hint hint = std::exchange(hint_, Hint::None);
    if (hint == Hint::OddLabel && has_gap_) hint = Hint::None;
    Suspect& first = own_.suspect;
    if (hint == Hint::None && first.hint == Hint::Total) throw total_row(suspect(), options_);
    if (hint == Hint::None || first.hint == Hint::None) first = {hint, label_, cursor_.line(), own_.rows};
    first.hint = std::max(first.hint, hint);
  }

  // Rows are left out only where no data can be among them.
  std::string way_round() const {
    const std::uint64_t rows = own_.suspect.hint > Hint::OddLabel ? own_.suspect.rows_before : own_.rows;
    if (cursor_.rest().data() > layout_.notes) return stop_before(before().rows + rows, options_);
    if (layout_.preamble == 0 || line() > layout_.preamble + 4) return "";
    return options_.message(" If the table begins below line {2}, set {1}skip_lines={2}.", layout_.preamble);
  }

  std::string remedy_for(std::string_view cell, std::size_t column) const {
    if (kind_of(cell) == CellKind::Number) {
      return options_.message(
          "The decimal mark here is '{2}'. Write all numbers alike, or set {1}decimal and {1}thousands.",
          marks_.decimal);
    }
    const CellKind usual = layout_.typical.kind(column);
    if (options_.choice.empty() &&
        (usual == CellKind::Word || (usual == CellKind::DataLike && has_digit(cell)))) {
      return options_.message(
          "To leave dates or labels aside, set {1}column, {1}columns or {1}column_indices.{2}",
          layout_.names.empty() ? "" : " The columns are " + listed_names(layout_.names) + ".");
    }
    // A word at the start of a last row may label a summary, and one below settings may be a name.
    const bool is_label = column == layout_.margin || cursor_.rest().data() <= layout_.notes;
    const std::string other_way = is_label && !cell.empty() ? way_round() : "";
    if (has_digit(cell)) return "Correct it, or if it is a date or a time, leave its column out." + other_way;
    if (other_way.empty()) return advice_on_gaps(options_.choice.prefix);
    return options_.message("{2} If it is a gap, set {1}missing=nan or {1}missing=skip.",
                            other_way.substr(1));
  }

  Problem bad_cell(std::string_view cell, std::size_t column) const {
    return options_.refusal("In '{0}', line {2} has {3} in {4}, which is not a number. {5}", line(),
                            cell.empty() ? "an empty cell" : str::quote(cell), describe(layout_, column),
                            remedy_for(cell, column));
  }

  Problem ragged(std::size_t cells, std::size_t expected) const {
    const bool split_numbers = cells > expected && holds(", ", cursor_.separator());
    return options_.refusal(
        "The rows of '{0}' are ragged: line {2} has {3} cell{4}, but line {5} has {6}. Give every row the "
        "same number of cells{7}.{8}",
        line(), cells, cells == 1 ? "" : "s", layout_.width_line, expected,
        split_numbers ? ", and put quotes around those that hold the separator" : "", way_round());
  }

  const TableOptions& options_;
  const Layout& layout_;
  const Marks marks_;
  Cursor cursor_;
  char* done_;  // the end of the last numeral
  std::shared_future<Tally> before_;
  Tally own_;
  std::uint64_t numbered_rows_ = 0;  // whose first cell that is not read is a date, a time or a number
  // Of the row that is being read:
  bool has_gap_ = false;
  Hint hint_ = Hint::None;
  std::string label_;
  std::string numeral_;
};

Tally read_pieces(Block& block, const Layout& layout, const TableOptions& options) {
  const Marks marks = find_marks(layout, options);
  const std::string_view rows = layout.start.rest();
  // A line end between quotes ends no row.
  const bool whole = options.rows != TableOptions().rows || layout.has_quotes;
  const std::vector<std::string_view> pieces = whole ? std::vector{rows} : pieces_for_cores(rows, '\n');

  Cursor first = layout.start;
  first.stop_at(pieces[0].data() + pieces[0].size());
  PieceReader first_reader(options, layout, marks, first, block.data(), {});
  if (pieces.size() == 1) return first_reader();
  std::shared_future<Tally> tally = std::async(std::move(first_reader));
  for (const std::string_view piece : std::span(pieces).subspan(1)) {
    char* const start = block.data() + (piece.data() - block.data());
    tally = std::async(PieceReader(options, layout, marks, Cursor(piece, first.separator(), 0, first.keeps()),
                                   start, tally));
  }
  return tally.get();
}

// Whether the first column of a row holds about the sum or the mean of those above it.
bool sums_up(std::span<const double> values, std::size_t width, std::size_t row) {
  double sum = 0;
  double count = 0;
  for (std::size_t above = 0; above < row * width; above += width) {
    sum += std::isnan(values[above]) ? 0 : values[above];
    count += !std::isnan(values[above]);
  }
  const auto is_near = [&](double other) {
    return std::abs(values[row * width] - other) <= std::abs(other) / 200;
  };
  return count > 1 && (is_near(sum) || (count > 2 && is_near(sum / count) &&
                                        values[row * width] != values[(row - 1) * width]));
}

// A refusal names the columns that hold numbers, so that a client can offer them as choices.
Tally read_rows(Block& block, const Layout& layout, const TableOptions& options) {
  Columns::Names numeric;  // found first, since reading overwrites the text
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    const CellKind kind = layout.typical.kind(column);
    const bool is_gap = kind != CellKind::Word && !has_digit(layout.typical.cell(column));
    if (!layout.names[column].empty() && (kind == CellKind::Number || is_gap))
      numeric.push_back(layout.names[column]);
  }
  try {
    return read_pieces(block, layout, options);
  } catch (Problem& problem) {
    problem.columns = std::move(numeric);
    throw;
  }
}

// An odd label, such as "localhost" under addresses, makes a total only of a row that adds up.
void judge_last_rows(const Tally& tally, Table& table, const TableOptions& options, Budget& budget) {
  constexpr std::uint64_t most_summary_rows = 12;
  const Suspect& row = tally.suspect;
  const std::uint64_t suspects = tally.rows - row.rows_before;
  const std::string advice = stop_before(row.rows_before, options);
  if (row.hint == Hint::Total) throw total_row(row, options, advice);
  if (row.hint == Hint::None || advice.empty() || suspects > most_summary_rows || tally.rows == options.rows)
    return;
  const auto adds_up = [&] {
    const Array values = to_array(table.numerals, DType::Float64, options.choice.file, budget);
    const std::uint64_t rows = tally.rows - tally.gaps.dropped_rows;
    return sums_up(values.block->as<double>(), values.count() / rows, rows - suspects);
  };
  if (row.hint == Hint::SummaryWord || adds_up())
    throw total_row(row, options, advice + options.message(" If it is data, set {1}rows={2}.", tally.rows));
  table.warnings.push_back(describe(row, options) + ", unlike the rows above it, but was read as data.");
}

}  // namespace
}  // namespace table

Table read_table(Text text, const TableOptions& options, Budget& budget) {
  if (options.missing == Missing::Nan) text = with_last_line_end(text, budget);  // for an empty last cell
  table::Layout layout = table::find_layout(text.view(), options);
  const table::Tally tally = table::read_rows(*text.block, layout, options);
  const std::size_t first = layout.spans[0].first;
  const std::size_t width = layout.picks.empty() ? layout.spans[0].second - first : layout.picks.size();
  const std::uint64_t rows = tally.rows - tally.gaps.dropped_rows;
  const bool is_one_row = tally.rows == 1 && rows == 1 && width > 1 && !options.choice.is_list;
  const std::optional<std::size_t> only_gaps = tally.gaps.column_of_only(tally.rows);
  if (only_gaps && width != options.known_width && !(is_one_row && layout.names.empty())) {
    throw options.refusal(
        "In '{0}', {2} has no number at all. Choose the others with {1}columns or {1}column_indices.",
        table::describe(layout, *only_gaps));
  }

  const bool is_vector = is_one_row || (width == 1 && !options.choice.is_list);
  Table read{{is_vector ? Shape{rows * width} : Shape{rows, width},
              tally.all_integers && options.missing != Missing::Nan, text.block}};
  Columns::Names names;
  for (std::size_t at = 0; at < width && !layout.names.empty(); ++at)
    names.push_back(layout.name_of(layout.picks.empty() ? first + at : layout.picks[at]));
  read.numerals.columns = Columns(std::move(names));
  if (is_vector && width == 1 && !layout.name_of(first).empty()) read.origin.column = layout.name_of(first);
  read.origin.skipped_lines = tally.lines - rows + (tally.rows < options.rows ? layout.lines_below : 0);
  read.origin.is_one_row = is_one_row;
  if (options.missing != Missing::Refuse) read.origin.missing = tally.gaps.total;
  read.warnings = std::move(layout.warnings);
  table::judge_last_rows(tally, read, options, budget);
  return read;
}

}  // namespace clserve
