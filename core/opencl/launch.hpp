#pragma once

#include <span>

#include "model/plan.hpp"
#include "opencl/executable.hpp"

namespace clserve::cl {

// The work-group size that a launch gets; empty for the driver's choice.
std::vector<std::uint64_t> local_of(const Executable& executable, const Launch& launch);

// Queues one launch; `buffers` stand for the plan's. Throws invalid if the driver refuses it. An event
// costs a GPU about as much as a short launch.
EventHandle enqueue_launch(const Device& device, const Executable& executable, const Launch& launch,
                           std::span<const cl_mem> buffers, cl_mem tally, bool with_event = true);

}  // namespace clserve::cl
