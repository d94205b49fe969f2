#pragma once

#include "opencl/memory/staging.hpp"
#include "opencl/timeline.hpp"

namespace clserve::cl {

// Moves the bytes of one run in the way that suits the device and their number. What is moved is only sure
// to have arrived, and the block must live, until the timeline has settled.
class Transfers {
 public:
  Transfers(const Device& device, Staging& staging, Timeline& timeline, const Checkpoint& checkpoint)
      : device_(device), staging_(staging), timeline_(timeline), checkpoint_(checkpoint) {}

  void upload(Timeline::Label label, Place to, const Block& from, std::uint64_t offset, std::uint64_t bytes);
  // Fetches what the device is to borrow from the disk.
  void read_in(const Block& borrowed, std::uint64_t offset, std::uint64_t bytes);
  void download(Block& to, std::uint64_t offset, Place from, std::uint64_t bytes);
  // Makes what kernels wrote to a borrowed block visible in it.
  void hand_back(cl_mem borrowed, std::uint64_t bytes);

 private:
  template <class Copy>
  void through_mappings(Place start, std::uint64_t bytes, cl_map_flags flags, Copy copy);

  const Device& device_;
  Staging& staging_;
  Timeline& timeline_;
  const Checkpoint& checkpoint_;
};

}  // namespace clserve::cl
