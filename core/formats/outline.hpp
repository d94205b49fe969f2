#pragma once

#include "model/array.hpp"

namespace clserve {

// What a chart needs of an array of any size. `tiles` says how many runs to cut it into or, taking it as rows
// of its last axis, how many tiles down and across. Each gives four float64s: the least, the greatest and the
// mean of its finite elements, and the number of the others.
Array outline_of(const Array& array, const Shape& tiles, Budget& budget);

}  // namespace clserve
