#pragma once

#include <array>
#include <functional>
#include <vector>

#include "model/memory/block.hpp"
#include "opencl/device.hpp"

namespace clserve::cl {

// Called between the steps of long work. It throws to end the work early.
using Checkpoint = std::function<void()>;

// Moves large arrays to and from a discrete GPU. The bus is fast only from pinned memory, and one thread
// cannot fill that as fast as the bus drains it. So several threads each take chunks in turn, and each copies
// into one of its two pinned chunks while the other crosses the bus.
class Staging {
 public:
  explicit Staging(const Device& device) : device_(device) {}

  // Both return when all has arrived.
  void upload(Place to, const Block& from, std::uint64_t offset, std::uint64_t bytes,
              const Checkpoint& checkpoint);
  void download(Block& to, std::uint64_t offset, Place from, std::uint64_t bytes,
                const Checkpoint& checkpoint);

 private:
  class Chunks;
  struct Lane {
    MemHandle pinned;  // stays mapped for life
    std::array<char*, 2> slots;
  };

  void run_lanes(std::uint64_t bytes, const Checkpoint& checkpoint,
                 const std::function<void(const Lane&, Chunks&)>& work);

  const Device& device_;
  std::vector<Lane> lanes_;
};

}  // namespace clserve::cl
