// The ways to run a pass. Each gives the result's block, which may be null if it is not to be downloaded.
#pragma once

#include "ops/passes/pass_run.hpp"

namespace clserve {

// A flat pass.
BlockPtr walk(PassRun& run);

// These are for a pass that has elements.
BlockPtr gather(PassRun& run);
BlockPtr select_quantiles(PassRun& run);
BlockPtr count_in_bins(PassRun& run);

}  // namespace clserve
