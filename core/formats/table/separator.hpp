#pragma once

#include "formats/table/table.hpp"

namespace clserve::table {

// How many rows the guesses about a file rest on. All rows are then held to those guesses.
inline constexpr std::size_t sampled_rows = 1000;

// What parts the cells: see Cursor. Throws invalid where that could as well be a mark inside one number.
char find_separator(std::string_view text, const TableOptions& options);

// The separator that Excel's first line "sep=;" names.
std::optional<char> declared_separator(std::string_view text);

}  // namespace clserve::table
