// A histogram's parameter is its edges. Theirs are a list of them, or the two ends of even bins.
#pragma once

#include "reducers/reducer.hpp"

namespace clserve {

// The first rank of each bin, and then the last rank that is counted. Bins above every rank are left out, and
// if no rank is counted it is empty.
std::vector<std::uint64_t> bins_by_rank(const Reduction& histogram);

}  // namespace clserve
