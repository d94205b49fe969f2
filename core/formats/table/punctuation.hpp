// What parts a table's cells, and the digits of its numbers. Each throws invalid if the file leaves that
// open.
#pragma once

#include "formats/table/layout.hpp"

namespace clserve::table {

// Of the cells to be read.
Marks find_marks(const Layout& layout, const TableOptions& options);
char find_separator(std::string_view text, const TableOptions& options);
// The separator that Excel's first line "sep=;" names.
std::optional<char> declared_separator(std::string_view text);

}  // namespace clserve::table
