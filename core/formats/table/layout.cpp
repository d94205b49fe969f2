// The table is the longest run of like rows, with all that looks like data above it, up to its header.
#include "formats/table/layout.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "formats/table/punctuation.hpp"
#include "formats/text/numerals.hpp"

namespace clserve::table {
namespace {

constexpr std::size_t longest_note = 4096;
constexpr std::size_t most_warnings = 4;

Columns::Names names_in(const Row& header) {
  Columns::Names names(header.cells.size());
  std::ranges::transform(header.cells, names.begin(), header_name);
  if (!names.empty() && names[0].size() > 1 && names[0][0] == '#') names[0] = header_name(names[0].substr(1));
  return names;
}

// Aligned names may hold single spaces, or follow a label such as "Data:". A comment need not use the
// separator.
Row split_header(std::string_view line, std::uint64_t number, const Row& data) {
  Row plain = Row::of(line, data.start.separator(), number);
  if (plain.width == data.width + 1 && plain.cell(0).ends_with(':')) line.remove_prefix(line.find(':') + 1);
  for (const char separator : {data.start.separator(), wide_gaps, spaces}) {
    if (Row header = Row::of(line, separator, number); header.width == data.width) return header;
  }
  return plain;
}

// "Pump 3, second run" splits into cells too, but unlike the data it has a space after each mark.
bool reads_as_sentence(const Row& row, const Row& data) {
  const char separator = data.start.separator();
  const std::string spaced{separator, ' '};
  return separator == spaces || (row.start.rest_of_line().find(spaced) != std::string_view::npos &&
                                 data.start.rest_of_line().find(spaced) == std::string_view::npos);
}

// "volts" over "about 1.5" is a header and a bad cell, but "Second run" over "Probe 1" a title and a header.
bool is_annotated_number(const Row& row, const Row& above) {
  if (above.start.line() + 1 != row.start.line()) return false;
  const bool under_one_word = Row::of(above.cell(0), spaces).length == 1;
  return std::ranges::any_of(Row::of(row.cell(0), spaces).cells, [&](std::string_view word) {
    return kind_of(word) == CellKind::Number &&
           (under_one_word || word.find_first_of(".,") != std::string_view::npos);
  });
}

bool is_integer(std::string_view cell) { return has_digit(cell) && is_integer_numeral(cell); }

class LayoutFinder {
 public:
  LayoutFinder(std::string_view text, const TableOptions& options)
      : options_(options),
        choice_(options.choice),
        top_(text, find_separator(text, options), options.skip_lines.value_or(0)) {
    if (declared_separator(text)) top_.next_row();
    std::size_t cells = 0;
    for (Cursor cursor = top_;
         rows_.size() < sampled_rows && cells < 4 * Row::most_cells && cursor.next_row();)
      cells += rows_.emplace_back(cursor).cells.size();
  }

  Layout find() {
    find_longest_run(0);
    if (choice_.names.empty() || !find_named_header(choice_.names[0])) {
      find_start(0);
      if (!header_ && !options_.skip_lines && stands_under_settings()) {
        warn(rows_[start_], options_.message("was skipped as a setting. To keep it, set {1}skip_lines=0."));
        find_start(run_);
      }
    }
    Layout layout = laid_out();
    if (!header_ && !options_.skip_lines && start_ <= typical_) check_first_rows();
    find_end(layout);
    layout.has_quotes = holds(layout.start.rest(), '"');
    layout.warnings = std::move(warnings_);
    return layout;
  }

 private:
  const Row& typical() const { return rows_[typical_]; }
  bool takes_gaps() const { return options_.missing != Missing::Refuse; }
  std::span<const Row> above_run() const {
    return std::span(rows_).first(std::max(run_, start_)).subspan(start_);
  }

  Row header_at(std::size_t index) const {
    const Cursor& row = rows_[index].start;
    return row.separator() == spaces ? split_header(row.rest_of_line(), row.line(), typical()) : rows_[index];
  }

  Row comment_above(std::size_t index) const {
    return split_header(rows_[index].start.comment(), rows_[index].start.line() - 1, typical());
  }

  // Its length is counted in numbers, and its fullest row is the typical one.
  void find_longest_run(std::size_t from) {
    std::size_t most = 0;
    for (auto first = rows_.begin() + from, last = first; first != rows_.end();
         first = std::max(last, first + 1)) {
      std::size_t numbers = 0;
      for (last = first; last != rows_.end() && last->is_like(*first); ++last) numbers += last->numbers;
      if (numbers <= most) continue;
      most = numbers;
      run_ = first - rows_.begin();
      typical_ = std::ranges::max_element(first, last, {}, &Row::numbers) - rows_.begin();
    }
    if (most == 0) throw no_numbers();
  }

  bool run_has_header() const {
    for (std::size_t index = run_; index > start_ && rows_[index - 1].numbers == 0; --index) {
      if (names_every_column(header_at(index - 1), typical()))
        return !looks_like_data(rows_[index - 1], typical());
    }
    return false;
  }

  // "Rate,1000", above the header of rows that have no labels.
  bool stands_under_settings() const {
    return run_has_header() && !typical().is_labelled() &&
           std::ranges::all_of(above_run(),
                               [](const Row& row) { return row.numbers == 0 || row.is_labelled(); });
  }

  // Lines are offered for skipping only if something sets them apart from the rows below.
  std::uint64_t preamble() const {
    const bool unlike = std::ranges::none_of(
        above_run(), [&](const Row& row) { return row.numbers > 0 && row.length == typical().length; });
    if (int{unlike} + int{run_has_header()} + int{!header_} < 2) return 0;
    std::uint64_t lines = 0;
    for (const Row& row : above_run()) lines = row.numbers > 0 ? row.start.line() : lines;
    return lines;
  }

  // pandas writes ",0,1,2" above columns that have no names, and then numbers its rows.
  bool is_numbered_header(std::size_t index) const {
    return index + 1 < rows_.size() && rows_[index].cell(0).empty() && counts_from_zero(rows_[index], 1) &&
           !rows_[index + 1].cell(0).empty();
  }

  // Goes up from the first good row, so that a bad cell in a row above it is reported, not skipped.
  void find_start(std::size_t from) {
    const auto good = std::find_if(rows_.begin() + from, rows_.end(), [&](const Row& row) {
      const auto is_number = [&](std::uint64_t column) { return row.kind(column) == CellKind::Number; };
      return choice_.indices.empty() ? row.only_numbers() : std::ranges::any_of(choice_.indices, is_number);
    });
    start_ = good == rows_.end() ? typical_ : good - rows_.begin();
    if (is_numbered_header(start_)) ++start_;
    const Row& data = rows_[start_];
    while (start_ > 0 && !is_numbered_header(start_ - 1) && is_data(start_ - 1, data)) --start_;
    find_header_above(rows_[start_].numbers > 0 ? rows_[start_] : data);
  }

  bool is_data(std::size_t index, const Row& data) const {
    const Row& row = rows_[index];
    if (looks_like_data(row, data)) return true;
    const std::string_view line = row.start.rest_of_line();
    if (takes_gaps() && line.find_first_not_of("*-?!#. \t,;|\"") == line.npos)
      return could_be_gaps(row, data);
    if (index > 0 && data.length == 1 && is_annotated_number(row, rows_[index - 1])) return true;
    if (!has_label(row, data) || row.length != data.length || looks_like_subheader(row, data)) return false;
    return row.width < data.width || (index > 0 && names_every_column(rows_[index - 1], data));  // "bob,oops"
  }

  void find_header_above(const Row& data) {
    if (start_ == 0) {
      if (Row comment = comment_above(0); comment.width > 1 && comment.filled == data.width)
        header_ = comment;
      return;
    }
    std::size_t index = start_ - 1;
    const auto has_names_above = [&] { return index > 0 && names_every_column(header_at(index - 1), data); };
    while ((holds_only_units(rows_[index]) || repeats_one_word(rows_[index], data)) && has_names_above() &&
           !holds_only_units(rows_[index - 1]))
      --index;
    Row header = header_at(index);
    const bool lists_names =
        header.filled > 1 && header.numbers == 0 && !reads_as_sentence(rows_[index], data);
    if (!lists_names && !names_every_column(header, data)) return;
    if (has_names_above() && could_be_gaps(rows_[index], data))
      warn(rows_[index], "was taken for the header. If it is a row of gaps, choose the columns by name.");
    header_ = std::move(header);
    pass_subheaders(index + 1, start_, data);
  }

  // The last row with that name before a number turns up under it, since a title may be the same word.
  bool find_named_header(const std::string& name) {
    std::optional<std::size_t> column;
    const auto try_header = [&](Row header, std::size_t next_row) {
      // column=1 is far more likely a slip for column_index than the name of a column among other numbers.
      if (header.only_numbers() && name.size() <= 2 && !counts_from_zero(header, header.margin)) return;
      const std::vector<std::size_t> matches = columns_named(names_in(header), name);
      if (matches.empty()) return;
      header_ = std::move(header);
      column = matches[0];
      start_ = next_row;
    };
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      if (!column) try_header(comment_above(index), index);
      if (column && rows_[index].kind(*column) == CellKind::Number) break;
      try_header(header_at(index), index + 1);
    }
    if (!column) return false;
    find_longest_run(start_);
    pass_subheaders(start_, typical_, typical());
    return true;
  }

  // Words under the header are units or more names, unless gaps are expected and they could be those.
  void pass_subheaders(std::size_t first, std::size_t last, const Row& data) {
    for (start_ = first; start_ < last && looks_like_subheader(rows_[start_], data); ++start_) {
      const Row& row = rows_[start_];
      if (!could_be_gaps(row, data)) continue;
      if (takes_gaps()) return;
      warn(row, options_.message("was skipped as a row of units. If it is data, set {1}missing."));
    }
  }

  // Rows of empty cells have not been sampled, but count where gaps are expected.
  Cursor first_row(std::size_t width) const {
    if (!takes_gaps()) return rows_[start_].start;
    const bool may_start_empty = start_ == 0 ? width > 1 : header_.has_value();
    Cursor cursor = !may_start_empty ? rows_[start_].start : start_ == 0 ? top_ : rows_[start_ - 1].start;
    cursor.keep(width > 1 ? Cursor::Keep::EmptyRows : Cursor::Keep::BlankLines);
    if (may_start_empty) cursor.next_row();
    return cursor;
  }

  Layout laid_out() const {
    const Row& first = rows_[start_];
    const Row& data = start_ <= typical_ && typical_ - start_ < options_.rows ? typical() : first;
    const Row& model = header_ ? *header_ : data;
    Layout layout{first_row(std::max(model.width, data.length)), typical(),
                  header_ ? names_in(model) : Columns::Names()};
    layout.width_line = model.start.line();
    if (rows_.size() > 1) layout.margin = std::min({model.margin, data.margin, first.margin});
    layout.width = layout.widest = model.width;
    layout.preamble = preamble();
    if (choice_.empty()) {
      const bool has_outer_gaps = takes_gaps() && !header_ && model.width <= options_.known_width &&
                                  options_.known_width <= model.length;
      if (has_outer_gaps) {
        layout.margin = 0;
        layout.width = layout.widest = options_.known_width;
      }
      const bool has_index =
          header_ && model.cell(layout.margin).empty() && first.kind(layout.margin) == CellKind::Number;
      if (has_index) check_row_numbers(layout.margin);
      layout.spans = {{layout.margin + has_index, layout.width}};
      return layout;
    }
    layout.widest = model.length;
    layout.picks = find_columns(choice_, layout.names, model.length);
    for (const std::size_t column : std::set(layout.picks.begin(), layout.picks.end())) {
      if (layout.spans.empty() || layout.spans.back().second != column)
        layout.spans.emplace_back(column, column);
      ++layout.spans.back().second;
    }
    // A header may name more cells than the rows have, but between spaces any could be the absent one.
    if (header_ && top_.separator() != spaces) layout.width = std::min(layout.width, typical().length);
    layout.width = std::max(layout.width, layout.spans.back().second);
    // After a column of values, a word cannot have been pushed there by a cell too many.
    layout.has_remarks = std::any_of(rows_.begin() + start_, rows_.end(), [&](const Row& row) {
      return row.numbers > 0 && row.is_labelled() == typical().is_labelled() && row.width == model.width &&
             row.kind(row.width - 1) != CellKind::Word;
    });
    return layout;
  }

  // pandas and R number their rows in a first column that has no name. It is no part of the data.
  void check_row_numbers(std::size_t column) const {
    const std::size_t first = rows_[start_].cell(column) == "0" ? 0 : 1;
    for (std::size_t row = 0; start_ + row < rows_.size() && row < options_.rows; ++row) {
      const Row& data = rows_[start_ + row];
      if (data.kind(column) != CellKind::Number || data.cell(column) == std::to_string(first + row)) continue;
      throw options_.refusal(
          "The first column of '{0}' has no name, so it could be an index or data. Name it, remove it, or "
          "choose columns with {1}column, {1}columns or {1}column_indices.");
    }
  }

  // Integers that count from 0 or stand above only decimals may be names; rows with labels may be settings.
  void check_first_rows() {
    const auto first = rows_.begin() + start_;
    const auto integers = [](const Row& row) { return std::ranges::count_if(row.cells, is_integer); };
    const bool whole = first + 1 != rows_.end() && std::cmp_equal(integers(*first), first->numbers);
    const bool over_decimals = whole && std::none_of(first + 1, rows_.end(), integers);
    const std::size_t counted = whole && counts_from_zero(*first, 0) ? first->numbers : 0;
    const auto below = std::ranges::find(first, rows_.end(), typical().is_labelled(), &Row::is_labelled);
    if (below == first && counted < 3 && !(over_decimals && (counted > 0 || first->numbers > 1))) return;
    warn(*first, options_.message(
                     "may be a header. Set {1}skip_lines={2} if it is, or {1}skip_lines={3} if it is data.",
                     (std::max(below, first + 1) - 1)->start.line(), first->start.line() - 1));
    if (over_decimals && counted >= 3) throw invalid(choice_.file, warnings_.back());
  }

  // Goes up through the last lines that start with a word. A footer has no number, and not the rows' length.
  void find_end(Layout& layout) {
    const std::string_view all = layout.start.rest();
    const std::size_t least = layout.start.rest_of_line().size();
    const std::string_view blank =
        layout.start.keeps() == Cursor::Keep::None || top_.separator() != '\t' ? " \t\r\n\x1A" : " \r\n\x1A";
    std::size_t end = all.size();
    std::size_t notes = end;
    std::string_view footer;
    for (bool in_footer = true;;) {
      const std::size_t last = std::max(least, all.substr(0, notes).find_last_not_of(blank) + 1);
      if (in_footer) end = std::min(all.find_first_of("\r\n", last), all.size());
      if (last == least) break;
      const std::size_t first = all.find_last_of("\r\n", last - 1) + 1;
      const std::string_view line = all.substr(first, std::min(last - first, longest_note));
      Cursor cursor(line, top_.separator(), 0, layout.start.keeps());
      if (cursor.next_row()) {
        const Row row(cursor);
        if (!row.is_labelled() || std::ranges::count(line, '"') % 2 != 0) break;
        in_footer = in_footer && row.numbers == 0 && typical().length > 1 && row.length != typical().length;
        if (!in_footer && typical().is_labelled()) break;
        if (in_footer) footer = line;
      }
      notes = first;
    }
    layout.notes = all.data() + notes;
    layout.start.stop_at(all.data() + std::min(end + 1, all.size()));
    Cursor below(all.substr(end), no_separator);
    while (below.next_row()) continue;
    layout.lines_below = below.lines() - (below.lines() > 0);
    if (footer.empty()) return;
    warnings_.push_back(options_.message("The end of '{0}' was skipped, from {2} on.", str::quote(footer)));
  }

  void warn(const Row& row, std::string_view what) {
    if (warnings_.size() == most_warnings) return;
    warnings_.push_back(options_.message("Line {2} of '{0}', {3}, {4}", row.start.line(),
                                         str::quote(row.start.rest_of_line()), what));
  }

  Problem no_numbers() const {
    if (rows_.empty()) {
      return options_.refusal(
          "'{0}' is empty{2}: it holds no numbers. Check the file's name; an empty array is [].",
          top_.lines() > 0 ? " after the skipped lines" : "");
    }
    return options_.refusal(
        "'{0}' holds no numbers up to line {2}, which is {3}. Send a .npy file, a JSON list, or plain "
        "numbers parted by commas, semicolons, tabs, spaces or {1}separator. Bare binary values need "
        "{1}raw=true and a dtype.",
        rows_.back().start.line(), str::quote(rows_.back().start.rest_of_line()));
  }

  const TableOptions& options_;
  const ColumnChoice& choice_;
  Cursor top_;
  std::vector<Row> rows_;
  std::size_t run_ = 0;  // its first row
  std::size_t typical_ = 0;
  std::size_t start_ = 0;  // the first row of data
  std::optional<Row> header_;
  std::vector<std::string> warnings_;
};

}  // namespace

Layout find_layout(std::string_view text, const TableOptions& options) {
  return LayoutFinder(text, options).find();
}

}  // namespace clserve::table
