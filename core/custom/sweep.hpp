// Trying every combination of work-group sizes and defines, to find the fastest that is right.
#pragma once

#include "custom/variant.hpp"

namespace clserve::user_kernel {

// Throws invalid for an oversized sweep, or a define that cannot be passed. `local` is the job's.
void check_sweep(const Sweep& sweep, const Sizes& local);

// Throws invalid if the source overrides a swept define, whatever its value.
void check_swept_source(const Sweep& sweep, const Source& source);

// One value for each name: the combination of that index. The last name changes fastest.
std::vector<Define> define_set(const Sweep& sweep, std::uint64_t index);

// The best candidate's outcome, with the report. If none is best, the first that ran stands in, and
// nothing is stored. If all fail for one reason, that is the job's problem.
Outcome run_sweep(Session& session, const KernelJob& job);

}  // namespace clserve::user_kernel
