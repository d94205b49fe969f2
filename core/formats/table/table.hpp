// Numbers in rows and columns, as spreadsheets, loggers and people write them.
#pragma once

#include "formats/columns.hpp"
#include "formats/gaps.hpp"
#include "formats/text.hpp"

namespace clserve {

struct TableOptions {
  ColumnChoice choice;
  Missing missing = Missing::Refuse;
  std::optional<std::uint64_t> skip_lines;  // the text starts after them
  std::uint64_t rows = std::numeric_limits<std::uint64_t>::max();
  char separator = 0;  // 0: not given
  char decimal = 0;
  char thousands = 0;

  const std::string& field() const { return choice.file; }
  const std::string& prefix() const { return choice.prefix; }
};

struct Table {
  Numerals numerals;
  TextOrigin origin;
  std::vector<std::string> warnings;
};

// Writes the numerals over the text, so a table needs no more memory than its file.
Table read_table(Text text, const TableOptions& options, Budget& budget);

}  // namespace clserve
