// What a launch must fit. Drivers answer these with a bare error code, or by aborting.
#pragma once

#include "custom/arguments.hpp"

namespace clserve::user_kernel {

struct Geometry {
  Extent global;
  Extent local;  // empty: the driver's choice

  bool operator==(const Geometry&) const = default;
};

// These two round `global` up if asked to, and throw invalid with the limit that is passed.
Geometry fit_to_device(Geometry wanted, bool round_up, const DeviceFacts& device);
// An absent `local` becomes the kernel's required one.
Geometry fit_to_kernel(Geometry wanted, bool round_up, const KernelInfo& kernel, const DeviceFacts& device);

// Whether a work-group is worth offering to the driver, as far as the kernel's own limit goes.
bool within_kernel_limit(const Extent& local, const KernelInfo& kernel, const DeviceFacts& device);

// Throws invalid for too much local or constant memory, and out_of_memory for buffers that do not fit.
void check_memory(const Arguments& arguments, const KernelInfo& kernel, const DeviceFacts& device);

}  // namespace clserve::user_kernel
