// Columns by their names, in a text's header, in records or in an expression.
#pragma once

#include "model/array.hpp"
#include "model/problem.hpp"

namespace clserve {

// The columns that a request wants of a file: by name, by index, or else all.
struct ColumnChoice {
  std::string file;    // its field: "a"
  std::string prefix;  // of the fields beside it: "a."
  Columns::Names names;
  std::vector<std::uint64_t> indices;
  bool is_list = false;  // makes a matrix, even of one column

  bool empty() const { return names.empty() && indices.empty(); }
  // "a.column_index" or "a.column_indices"
  std::string index_field() const { return prefix + (is_list ? "column_indices" : "column_index"); }
  std::string name_field() const { return prefix + (is_list ? "columns" : "column"); }
};

// A cell as a name: with doubled quotes made single, and each run of spaces and line ends as one space.
std::string header_name(std::string_view cell);

// Whether two names differ at most in letter case.
bool same_letters(std::string_view left, std::string_view right);

// The columns with this name. Letter case matters only if some column has it exactly.
std::vector<std::size_t> columns_named(const Columns::Names& header, std::string_view name);

// Where the chosen columns are, in the order of the choice. Throws invalid unless each is there just once.
std::vector<std::size_t> find_columns(const ColumnChoice& choice, const Columns::Names& header,
                                      std::uint64_t width);

// " Did you mean 'volts'? Its columns are 'time', 'volts'."
std::string advice_on_name(std::string_view name, const Columns::Names& header);

// "'time', 'volts'", cut short if there are many.
std::string listed_names(const Columns::Names& names);

}  // namespace clserve
