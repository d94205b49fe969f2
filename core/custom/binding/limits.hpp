// What a launch must fit. Drivers answer these with a bare error code, or by aborting.
#pragma once

#include "custom/binding/buffers.hpp"

namespace clserve::user_kernel {

struct Geometry {
  Extent global;
  Extent local;   // empty: the driver's choice
  Extent offset;  // empty: none

  bool operator==(const Geometry&) const = default;
};

// These two round `global` up if asked to, and throw invalid with the limit that is passed.
Geometry fit_to_device(Geometry wanted, bool round_up, const DeviceFacts& device);
// An absent `local` becomes the kernel's required one.
Geometry fit_to_kernel(Geometry wanted, bool round_up, const KernelInfo& kernel, const DeviceFacts& device);

// Whether a work-group is worth offering to the driver, as far as the kernel's own limit goes.
bool within_kernel_limit(const Extent& local, const KernelInfo& kernel, const DeviceFacts& device);

// A kernel's `local` arguments, added one by one. Throws invalid once they do not fit.
class LocalMemory {
 public:
  LocalMemory(const KernelInfo& kernel, const DeviceFacts& device) : kernel_(kernel), device_(device) {
    add("source", kernel.local_memory, 1);
  }
  void add(const std::string& field, std::uint64_t bytes, std::uint64_t alignment);

 private:
  const KernelInfo& kernel_;
  const DeviceFacts& device_;
  std::uint64_t used_ = 0;
};

// Throws out_of_memory for buffers that do not fit.
void check_memory(const std::vector<JobBuffer>& buffers, const DeviceFacts& device);

}  // namespace clserve::user_kernel
