#pragma once

#include "custom/binding/binding.hpp"

namespace clserve::user_kernel {

// Runs a job's only launch, or its reference. Gives its outputs, its profile and what it printed.
Outcome run_launch(Binding& binding, const Call& call, const Launch& launch, const RunOptions& options);

}  // namespace clserve::user_kernel
