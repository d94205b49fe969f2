#pragma once

#include "measure/timed_op.hpp"
#include "ops/session.hpp"

namespace clserve {

Task bind_tune(const Request& request, const DeviceFacts& device);

// Keeps the winners at the very end, so a tune that fails or is cancelled changes nothing.
TuneReport tune(std::span<const TimedOp* const> ops, DType dtype, Seconds time, Session& session);

}  // namespace clserve
