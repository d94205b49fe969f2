#pragma once

#include <vector>

#include "formats/table/cursor.hpp"
#include "formats/table/table.hpp"

namespace clserve::table {

// Where a table's numbers are. Columns count from 0, as they stand in the file.
struct Layout {
  Cursor start;                    // at the first row of data
  std::vector<std::string> names;  // by column; none without a header
  std::uint64_t width_line = 0;    // the header or row that sets the width
  std::size_t margin = 0;          // empty columns at the left
  std::size_t width = 0;           // every row has this many cells ...
  std::size_t widest = 0;          // ... and only empty ones past this many
  std::size_t first = 0;           // the columns to read
  std::size_t past_last = 0;

  std::string name_of(std::size_t column) const { return column < names.size() ? names[column] : ""; }
  bool reads(std::size_t column) const { return column >= first && column < past_last; }
};

Layout find_layout(std::string_view text, const TableOptions& options);

// "'time', 'volts'", cut short if there are many.
std::string listed_names(const std::vector<std::string>& names);

}  // namespace clserve::table
