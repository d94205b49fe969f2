// `op: kernel`: a user's own source, built, bound to its arguments, launched and checked.
#pragma once

#include "model/request.hpp"
#include "ops/session.hpp"

namespace clserve {

// Refuses what is wrong whatever the source builds to. The arguments wait for the kernel's signature.
Task bind_kernel(Request request, const DeviceFacts& device, Budget& budget);

}  // namespace clserve
