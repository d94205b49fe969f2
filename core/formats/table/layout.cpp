#include "formats/table/layout.hpp"

#include <algorithm>

#include "formats/table/row.hpp"
#include "formats/table/separator.hpp"
#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve::table {
namespace {

std::vector<std::string> names_in(const Row& header) {
  std::vector<std::string> names;
  names.reserve(header.cells.size());
  for (const std::string_view cell : header.cells) names.push_back(header_name(cell));
  if (!names.empty() && names[0].size() > 1 && names[0][0] == '#') names[0].erase(0, 1);  // "#x,y"
  return names;
}

// Names that are aligned with spaces may hold single spaces, and a comment need not use the separator.
Row split_header(std::string_view line, const Row& data) {
  for (const char separator : {data.start.separator(), wide_gaps, spaces}) {
    Row header = Row::of(line, separator);
    if (header.width == data.width) return header;
  }
  return Row::of(line, data.start.separator());
}

// A title such as "Pump 3, second run" splits into cells too, but unlike the data it has a space after each
// mark.
bool reads_as_sentence(const Row& row, const Row& data) {
  const char separator = data.start.separator();
  const std::string spaced{separator, ' '};
  return separator == spaces || (row.start.rest_of_line().find(spaced) != std::string_view::npos &&
                                 data.start.rest_of_line().find(spaced) == std::string_view::npos);
}

// In one column, "volts" over "about 1.5" is a header and a bad cell, but "Second run" over "Probe 1" is a
// title and a header.
bool is_annotated_number(const Row& row, const Row& above) {
  if (above.start.line() + 1 != row.start.line()) return false;
  const bool under_one_word = Row::of(above.cell(0), spaces).length == 1;
  return std::ranges::any_of(Row::of(row.cell(0), spaces).cells, [&](std::string_view word) {
    return kind_of(word) == CellKind::Number &&
           (under_one_word || word.find_first_of(".,") != std::string_view::npos);
  });
}

class LayoutFinder {
 public:
  LayoutFinder(std::string_view text, const TableOptions& options)
      : options_(options), rows_(first_rows(text, find_separator(text, options))) {}

  Layout find() {
    const auto fullest =
        std::ranges::max_element(rows_, {}, [](const Row& row) { return row.count(CellKind::Number); });
    if (fullest == rows_.end() || fullest->count(CellKind::Number) == 0) throw no_numbers();
    typical_ = fullest - rows_.begin();
    if (options_.column) {
      find_named_column(header_name(*options_.column));
    } else {
      column_ = options_.column_index;
      find_first_data_row();
      find_header_above();
    }
    return laid_out();
  }

 private:
  struct Header {
    Row row;
    std::uint64_t line;
  };

  Header header_at(std::size_t index) const {
    const Row& row = rows_[index];
    const bool aligned = row.start.separator() == spaces;
    return {aligned ? split_header(row.start.rest_of_line(), rows_[typical_]) : row, row.start.line()};
  }

  Header comment_above(std::size_t index) const {
    return {split_header(rows_[index].start.comment(), rows_[typical_]), rows_[index].start.line() - 1};
  }

  // pandas writes ",0,1,2" above columns that have no names, and then numbers its rows.
  bool is_numbered_header(std::size_t index) const {
    return index + 1 < rows_.size() && rows_[index].cell(0).empty() && counts_from_zero(rows_[index], 1) &&
           !rows_[index + 1].cell(0).empty();
  }

  // Goes up from the first good row, so that a bad cell in a row above it is reported, not skipped.
  void find_first_data_row() {
    const auto good = std::ranges::find_if(rows_, [&](const Row& row) {
      return column_ ? row.kind(std::min<std::uint64_t>(*column_, Row::most_cells)) == CellKind::Number
                     : row.only_numbers();
    });
    start_ = good == rows_.end() ? typical_ : good - rows_.begin();
    if (is_numbered_header(start_)) ++start_;
    const Row& data = rows_[start_];
    while (start_ > 0 && !is_numbered_header(start_ - 1) && is_data(start_ - 1, data)) --start_;
  }

  bool is_data(std::size_t index, const Row& data) const {
    const Row& row = rows_[index];
    if (looks_like_data(row, data)) return true;
    if (index > 0 && data.length == 1 && is_annotated_number(row, rows_[index - 1])) return true;
    if (!has_label(row, data) || row.length != data.length || looks_like_subheader(row, data)) return false;
    return row.width < data.width || (index > 0 && names_every_column(rows_[index - 1], data));  // "bob,oops"
  }

  void find_header_above() {
    const Row& data = rows_[start_];
    if (start_ == 0) {
      Header comment = comment_above(0);
      if (comment.row.width > 1 && comment.row.filled() == data.width) header_ = std::move(comment);
      return;
    }
    std::size_t index = start_ - 1;
    while (index > 0 && holds_only_units(rows_[index]) &&
           names_every_column(header_at(index - 1).row, data) && !holds_only_units(rows_[index - 1])) {
      --index;
    }
    Header header = header_at(index);
    const bool lists_names = header.row.filled() > 1 && header.row.count(CellKind::Number) == 0 &&
                             !reads_as_sentence(rows_[index], data);
    if (lists_names || names_every_column(header.row, data)) header_ = std::move(header);
  }

  // The header is the last row with that name before a number turns up under it: a title may be the same
  // word.
  void find_named_column(const std::string& name) {
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      if (!column_) try_header(comment_above(index), name, index);
      if (column_ && rows_[index].kind(*column_) == CellKind::Number) break;
      try_header(header_at(index), name, index + 1);
    }
    if (!column_) throw no_such_column(name);
    if (start_ == rows_.size()) throw no_numbers();
    const Row& data = rows_[std::max(start_, typical_)];
    while (start_ < typical_ && looks_like_subheader(rows_[start_], data)) ++start_;
  }

  void try_header(Header header, const std::string& name, std::size_t next_row) {
    const std::vector<std::string> names = names_in(header.row);
    std::vector<std::size_t> matches;
    const bool exact = std::ranges::find(names, name) != names.end();
    for (std::size_t column = 0; column < names.size(); ++column) {
      if (exact ? names[column] == name : same_letters(names[column], name)) matches.push_back(column);
    }
    // column=1 is far more likely a slip for column_index than the name of a column among other numbers.
    const bool index_meant = header.row.only_numbers() && name.size() <= 2 &&
                             !counts_from_zero(header.row, header.row.leading_empty());
    if (matches.empty() || index_meant) return;
    if (matches.size() > 1) {
      throw invalid(options_.prefix + "column",
                    str::format("Line {0} of '{1}' has more than one column named {2}. Choose one with "
                                "{3}column_index={4} or {3}column_index={5}.",
                                header.line, options_.field, str::quote(name), options_.prefix, matches[0],
                                matches[1]));
    }
    header_ = std::move(header);
    column_ = matches[0];
    start_ = next_row;
  }

  Layout laid_out() const {
    const Row& data = rows_[start_];
    const Row& model = header_ ? header_->row : data;
    Layout layout{data.start};
    if (header_) layout.names = names_in(model);
    layout.width_line = header_ ? header_->line : data.start.line();
    layout.margin = rows_.size() > 1 ? std::min(model.leading_empty(), data.leading_empty()) : 0;
    layout.width = model.width;
    layout.widest = column_ ? model.length : model.width;
    if (column_ && *column_ >= layout.widest) throw no_such_index(model.width);
    layout.first = column_ ? *column_ : layout.margin;
    layout.past_last = column_ ? *column_ + 1 : layout.width;
    layout.width = std::max(layout.width, layout.past_last);
    if (!column_ && model.kind(layout.margin) == CellKind::Empty &&
        data.kind(layout.margin) == CellKind::Number) {
      check_row_numbers(layout.margin);
      ++layout.first;
    }
    return layout;
  }

  // pandas and R number their rows in a first column that has no name. It is no part of the data.
  void check_row_numbers(std::size_t column) const {
    const std::size_t first = rows_[start_].cell(column) == "0" ? 0 : 1;
    for (std::size_t row = 0; start_ + row < rows_.size() && row < options_.rows; ++row) {
      const Row& data = rows_[start_ + row];
      if (data.kind(column) != CellKind::Number || data.cell(column) == std::to_string(first + row)) continue;
      throw invalid(
          options_.field,
          str::format("The first column of '{0}' has no name, so it could be an index or data. Name "
                      "it, remove it, or choose one column with {1}column or {1}column_index.",
                      options_.field, options_.prefix));
    }
  }

  Problem no_numbers() const {
    if (rows_.empty()) {
      return invalid(options_.field,
                     str::format("'{}' is empty: it holds no numbers. Check the file's name; an "
                                 "empty array is [].",
                                 options_.field));
    }
    const Cursor& last = rows_.back().start;
    return invalid(
        options_.field,
        str::format("'{}' holds no numbers up to line {}, which is {}. Send a .npy file, a JSON list, or "
                    "plain numbers parted by commas, semicolons, tabs or spaces. Bare binary values "
                    "need {}raw=true and a dtype.",
                    options_.field, last.line(), str::quote(last.rest_of_line()), options_.prefix));
  }

  Problem no_such_column(const std::string& name) {
    find_first_data_row();
    find_header_above();
    const std::vector<std::string> names = header_ ? names_in(header_->row) : std::vector<std::string>();
    const std::string remedy =
        names.empty()
            ? str::format(" It has no header that fits its rows, so use {}column_index, which counts from 0.",
                          options_.prefix)
            : str::format("{} Its columns are {}.", str::suggestion(str::nearest(name, names)),
                          listed_names(names));
    return invalid(options_.prefix + "column",
                   str::format("'{}' has no column named {}.{}", options_.field, str::quote(name), remedy));
  }

  Problem no_such_index(std::size_t width) const {
    return invalid(options_.prefix + "column_index",
                   str::format("'{}' has {} column{}, counted from 0, so {}column_index can be at most {}.",
                               options_.field, width, width == 1 ? "" : "s", options_.prefix, width - 1));
  }

  const TableOptions& options_;
  const std::vector<Row> rows_;
  std::size_t typical_ = 0;  // the first row with the most numbers
  std::size_t start_ = 0;    // the first row of data
  std::optional<Header> header_;
  std::optional<std::uint64_t> column_;
};

}  // namespace

Layout find_layout(std::string_view text, const TableOptions& options) {
  return LayoutFinder(text, options).find();
}

std::string listed_names(const std::vector<std::string>& names) {
  constexpr std::size_t most_listed = 12;
  std::vector<std::string> quoted;
  for (const std::string& name : names) {
    if (!name.empty() && quoted.size() <= most_listed)
      quoted.push_back(quoted.size() < most_listed ? str::quote(name) : "...");
  }
  return str::join(quoted);
}

}  // namespace clserve::table
