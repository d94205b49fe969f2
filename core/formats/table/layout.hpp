#pragma once

#include "formats/table/row.hpp"
#include "formats/table/table.hpp"

namespace clserve::table {

// For a message.
struct Excerpt {
  std::string_view text;
  std::uint64_t line = 0;
};

// Where a table's numbers are. Columns count from 0, as they stand in the file.
struct Layout {
  Cursor start;  // at the first row of data, and ending with the last
  Row typical;
  Columns::Names names;                                    // by column; none without a header
  std::uint64_t width_line = 0;                            // the header or row that sets the width
  std::size_t margin = 0;                                  // empty columns at the left
  std::size_t width = 0;                                   // every row has this many cells ...
  std::size_t widest = 0;                                  // ... and only empty ones past this many ...
  bool has_remarks = false;                                // ... or words, such as "Provisional"
  std::vector<std::size_t> picks;                          // in the order of the choice
  std::vector<std::pair<std::size_t, std::size_t>> spans;  // to read, from the left: first, and past last

  bool has_quotes = false;
  std::uint64_t preamble = 0;   // lines that may be no part of the table, though they hold numbers
  const char* notes = nullptr;  // from here on every line starts with a word, as the table's rows do not
  std::uint64_t lines_below = 0;
  std::vector<std::string> warnings;

  std::string name_of(std::size_t column) const { return column < names.size() ? names[column] : ""; }
};

Layout find_layout(std::string_view text, const TableOptions& options);

}  // namespace clserve::table
