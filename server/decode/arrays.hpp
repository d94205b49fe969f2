#pragma once

#include "server/decode/fields/field.hpp"

namespace clserve::decode {

// Reads a field that holds an array in any of its forms, or a lone number. A stored array is only named.
// `known_width`: as in TableOptions.
ArraySpec read_array(Field& field, std::uint64_t known_width = 0);

// The same for a kernel, which takes a .npy file's records and complex numbers whole.
ArraySpec read_kernel_array(Field& field);

// Throws invalid for fields beside a file that are wrong whatever it holds.
void check_file_options(Field& field);

// For `raw=true`, as soon as the file's first bytes show that it is wrong or lacks a `dtype`.
void check_raw_file(Field& field, const Upload& upload);

// Whether the field holds a file, which is read by its content and not as JSON.
bool is_file(Field& field);

// The fields that an array has in one form or another.
const Names& array_fields();

// A name for a stored array.
std::string read_array_name(Field& field);

}  // namespace clserve::decode
