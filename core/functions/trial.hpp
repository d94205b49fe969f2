// Checks and builds a function's definition, and launches none of a user's kernels.
#pragma once

#include "model/requests/request.hpp"
#include "ops/session.hpp"

namespace clserve {

// Its outcome describes the function's outputs. It fails unless the definition suits some inputs.
Task bind_trial(Request definition);

}  // namespace clserve
