// Numbers in rows and columns, as spreadsheets, loggers and people write them.
#pragma once

#include <optional>

#include "formats/text.hpp"
#include "model/array_spec.hpp"

namespace clserve {

struct TableOptions {
  std::string field;   // the file's: "a"
  std::string prefix;  // of the fields beside it: "a."
  std::optional<std::string> column;
  std::optional<std::uint64_t> column_index;
  std::uint64_t rows = std::numeric_limits<std::uint64_t>::max();
  char decimal = 0;  // 0: not given
  char thousands = 0;

  bool picks_column() const { return column || column_index; }
};

struct Table {
  Numerals numerals;
  TextOrigin origin;
};

// Writes the numerals over the text, so a table needs no more memory than its file.
Table read_table(const Text& text, const TableOptions& options);

}  // namespace clserve
