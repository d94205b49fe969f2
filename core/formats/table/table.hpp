// Numbers in rows and columns, as spreadsheets, loggers and people write them.
#pragma once

#include "formats/columns.hpp"
#include "formats/text/gaps.hpp"
#include "formats/text/text.hpp"
#include "system/str.hpp"

namespace clserve {

struct TableOptions {
  ColumnChoice choice;
  Missing missing = Missing::Refuse;
  std::optional<std::uint64_t> skip_lines;  // the text starts after them
  std::uint64_t rows = std::numeric_limits<std::uint64_t>::max();
  char separator = 0;  // 0: not given
  char decimal = 0;
  char thousands = 0;
  // Of the table that these rows continue, or 0. It shows that "5,6" is two numbers, and "5," one and a gap.
  std::uint64_t known_width = 0;

  // In a message, {0} is the file's field, {1} the prefix of the fields beside it, and {2} the first value.
  template <class... Values>
  using Pattern = fmt::format_string<const std::string&, const std::string&, const Values&...>;
  template <class... Values>
  std::string message(Pattern<Values...> pattern, const Values&... values) const {
    return str::format(pattern, choice.file, choice.prefix, values...);
  }
  template <class... Values>
  Problem refusal(Pattern<Values...> pattern, const Values&... values) const {
    return invalid(choice.file, message(pattern, values...));
  }
};

struct Table {
  Numerals numerals;
  TextOrigin origin;
  std::vector<std::string> warnings;
};

// Writes the numerals over the text, so a table needs no more memory than its file.
Table read_table(Text text, const TableOptions& options, Budget& budget);

}  // namespace clserve
