// `sanitize`: a job whose device is Oclgrind.
#pragma once

#include "model/device.hpp"
#include "model/kernel_request.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"
#include "ops/computation.hpp"
#include "ops/session.hpp"

namespace clserve::user_kernel {

struct Built;

// Has the session watch the plan, which has its buffers, and each later one of its series. None may have more
// than one launch.
void sanitize(Plan& plan, const Built& built);

// For a launch that leaves that to the driver: Oclgrind's groups of one would hide faults.
Extent local_for_sanitizer(const Extent& global, const DeviceFacts& device);

// A job's expressions need no checking, and Oclgrind is slow at them and gets some statistics wrong.
Array compute_on_host(const Computation& computation, Session& session);

// Oclgrind dies of building a kernel that calls what it lacks. Throws invalid if it has said so.
void check_sanitizers_last_words(std::string_view written);

// Adds what the user must know of a failure that the real device might not have had.
void explain_for_sanitizer(Problem& problem);

}  // namespace clserve::user_kernel
