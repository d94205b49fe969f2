#pragma once

#include <span>
#include <vector>

#include "worker/guard_bands.hpp"

namespace clserve {

// An untrusted plan's buffers on the device. No kernel can change an array through them. The queue must be
// empty before this is destroyed.
class GuardedBuffers {
 public:
  // They hold their sources, or zeros.
  GuardedBuffers(Queue& queue, const Plan& plan);

  // To that state again, for the next pass.
  void reset(Queue& queue, const Plan& plan);
  void inspect(Queue& queue) const;
  // Once that is counted. Throws out_of_bounds.
  void check(const Engine& engine) const;
  void download(Queue& queue, const Plan& plan) const;
  // Once all has succeeded: lasting results stay on the device as their arrays' copies.
  void keep_results(Queue& queue, const Plan& plan) const;

  // What kernels get for each of the plan's buffers.
  std::span<const cl_mem> arguments() const { return arguments_; }
  cl::Place place_of(const Buffer::Held& held) const {
    return slots_.at(held.buffer).guarded.content() + held.offset;
  }

 private:
  using Shared = cl::DeviceMemory::Shared;
  struct Slot {
    std::string field;
    Shared allocation;
    guard_bands::Guarded guarded;
    cl::MemHandle window;  // on the content
    Shared original;       // its source, for a reset that does not cross the bus
    bool is_filled = false;
    std::optional<Image> format;
    cl::MemHandle image;  // which kernels get; the content only carries its pixels in and out
  };

  void allocate(Queue& queue, const Plan& plan, const Buffer& buffer, Slot& slot) const;
  void fill_images(Queue& queue) const;
  bool is_in_use(const Shared& copy) const;

  std::vector<Slot> slots_;
  std::vector<cl_mem> arguments_;
};

}  // namespace clserve
