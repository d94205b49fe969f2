// `sanitize`: a job whose device is Oclgrind.
#pragma once

#include "model/device.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"
#include "model/requests/kernel_request.hpp"

namespace clserve::user_kernel {

struct Built;

// Has the session read Oclgrind's reports on this plan, whose buffers must be in it, and on the later plans
// of its series. None of them may have more than one launch.
void sanitize(Plan& plan, const Built& built);

// The work-group size for a launch without `local`: Oclgrind's groups of one would hide faults.
Extent local_for_sanitizer(const Extent& global, const DeviceFacts& device);

// Overloads to append to the user's source. Oclgrind 21.10 takes the scalar in the like of min(int4, int) for
// a vector, and so reads garbage, which would make right indices stray.
std::string oclgrind_workarounds();

// Oclgrind dies when it builds a kernel that calls a function it lacks. Throws invalid if its output says so.
void check_oclgrind_output(std::string_view written);

// Adds what the user must know of a failure that the real device might not have had.
void explain_for_sanitizer(Problem& problem);

}  // namespace clserve::user_kernel
