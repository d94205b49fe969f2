#pragma once

#include <memory>

#include "model/memory/block.hpp"
#include "opencl/device.hpp"
#include "opencl/memory/private_mapping.hpp"

namespace clserve::cl {

// A buffer on the device, and the host's pages under it, if it has any.
struct Allocation {
  // Has its memory now, so that neither a shortage nor a page fault waits for a kernel. Throws out_of_memory.
  static Allocation fresh(const Device& device, std::uint64_t bytes);

  // Whether the device can compute on that part of a block where it lies.
  static bool can_borrow(const Device& device, const Block& block, std::uint64_t offset);
  static Allocation borrow(const Device& device, const BlockPtr& block, std::uint64_t offset,
                           std::uint64_t bytes, cl_mem_flags access);

  std::uint64_t bytes = 0;
  std::shared_ptr<const void> pages;  // outlives `buffer`
  MemHandle buffer;

  // Of a copy that users' kernels can reach: one or the other tells whether they have changed it.
  mutable std::uint64_t checksum = 0;
  std::shared_ptr<const PrivateMapping> mapping;
};

}  // namespace clserve::cl
