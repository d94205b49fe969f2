#pragma once

#include "model/array.hpp"

namespace clserve {

// The bytes of a PNG file that shows the array: uint8 as it is, any other dtype scaled from its least to its
// greatest finite value. Throws invalid unless it has the shape of a picture.
Array png_of(const Array& array, Budget& budget);

}  // namespace clserve
