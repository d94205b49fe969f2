#pragma once

#include "model/array.hpp"

namespace clserve {

// The array in another dtype, or itself in its own. Floats round; a finite value that would become
// infinite, or one that an integer dtype cannot hold exactly, is refused by name.
Array convert(const Array& array, DType dtype, std::string_view field, Budget& budget);

}  // namespace clserve
