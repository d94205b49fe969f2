// The fields beside a file, which say how to read it.
#pragma once

#include "formats/table/table.hpp"
#include "server/decode/fields/field.hpp"

namespace clserve::decode {

// Those that choose columns, of text or of a .npy file.
const Names& column_fields();
// Those that only a text file takes.
const Names& text_fields();

ColumnChoice read_column_choice(Field& file);
Missing read_missing(Field& array);
TableOptions read_table_options(Field& file);

// `shape`, in which one length may be -1, for `count` bare values. Without a count it is only checked.
Shape read_raw_shape(Field& shape, std::optional<std::uint64_t> count);

// The items of a list of names or numbers, or of a text that joins them with commas.
std::vector<std::string> read_items(Field& field);

}  // namespace clserve::decode
