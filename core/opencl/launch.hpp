#pragma once

#include <span>

#include "model/plan.hpp"
#include "opencl/executable.hpp"

namespace clserve::cl {

// Queues one launch; `buffers` stand for the plan's. Throws invalid if the driver refuses it.
EventHandle enqueue_launch(const Device& device, const Executable& executable, const Launch& launch,
                           std::span<const cl_mem> buffers);

}  // namespace clserve::cl
