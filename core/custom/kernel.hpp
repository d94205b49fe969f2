// `op: kernel`: a user's own source, built, bound to its arguments, launched and checked.
#pragma once

#include "model/requests/request.hpp"
#include "ops/session.hpp"

namespace clserve {

// Refuses what is wrong whatever the source builds to. The arguments wait for the kernel's signature.
Task bind_kernel(Request request, const DeviceFacts& device, Budget& budget);

// Joins a function's source with its headers, once. Its calls then share that, and each device's build.
void prepare_kernel(KernelRequest& kernel);
// Builds, and checks all that can be before a launch. Gives the outputs, without content.
std::vector<Output> dry_run_kernel(Request request, Session& session);

}  // namespace clserve
