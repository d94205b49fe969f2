// `sanitize`: a job whose device is Oclgrind.
#pragma once

#include "model/device.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"
#include "model/requests/kernel_request.hpp"

namespace clserve::user_kernel {

struct Built;

// Has the session watch the plan, which has its buffers, and each later one of its series. None may have more
// than one launch.
void sanitize(Plan& plan, const Built& built);

// For a launch that leaves that to the driver: Oclgrind's groups of one would hide faults.
Extent local_for_sanitizer(const Extent& global, const DeviceFacts& device);

// To follow the user's source. Oclgrind 21.10 takes the scalar in the like of min(int4, int) for a vector,
// and so reads garbage, which would make right indices stray.
std::string mends_for_sanitizer();

// Oclgrind dies of building a kernel that calls what it lacks. Throws invalid if it has said so.
void check_sanitizers_last_words(std::string_view written);

// Adds what the user must know of a failure that the real device might not have had.
void explain_for_sanitizer(Problem& problem);

}  // namespace clserve::user_kernel
