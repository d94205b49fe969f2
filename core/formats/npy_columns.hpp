// Some columns of a .npy file.
#pragma once

#include "formats/columns.hpp"
#include "formats/npy.hpp"

namespace clserve {

Array matrix_columns(const Array& matrix, const ColumnChoice& choice, Budget& budget);

// Each field is converted to `dtype`, or else to the one that NumPy would give them all.
Array record_columns(const NpyHeader& header, const Block& records, const ColumnChoice& choice,
                     std::optional<DType> dtype, Budget& budget);

}  // namespace clserve
