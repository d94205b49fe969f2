// What an append adds to an array.
#pragma once

#include "model/requests/array_spec.hpp"

namespace clserve {

struct Rows {
  Array array;  // in the dtype, the width and the order of columns of what it is added to
  Shape shape_with_them;
  std::string warning;  // if names did not settle the order of the columns
};

// `present` is null if the rows begin an array. Raw values are as many rows as they fill. Throws invalid if
// they do not fit.
Rows rows_for(const Array* present, const ArraySpec& spec, bool is_raw, Budget& budget);

// How many numbers a line of its text has.
std::uint64_t columns_of(const Array& present);

}  // namespace clserve
