// histogram_reducer's one parameter is the edges. edges_reducer makes those from its own parameters: a list
// of edges, or the two ends of even bins.
#pragma once

#include "reducers/reducer.hpp"

namespace clserve {

// The first rank of each bin, and then the last rank that is counted. Bins above every rank are left out, and
// if no rank is counted it is empty.
std::vector<std::uint64_t> bins_by_rank(const Reduction& histogram);

}  // namespace clserve
