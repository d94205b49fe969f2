#pragma once

#include "custom/steps/check.hpp"

namespace clserve::user_kernel {

// Runs a job's steps. Gives its outputs, its profile and what it printed. A problem names its step and round.
Outcome run_steps(Binding& binding, const CheckedSteps& checked, const RunOptions& options);

}  // namespace clserve::user_kernel
