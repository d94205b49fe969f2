#pragma once

#include <list>
#include <mutex>
#include <vector>

#include "opencl/memory/allocation.hpp"
#include "system/clock.hpp"

namespace clserve::cl {

// A device's buffers: those in use, the copies of arrays that later jobs may want, and idle ones that wait
// to be used again. Any thread may call it.
class DeviceMemory {
 public:
  using Shared = std::shared_ptr<const Allocation>;

  // A part of one of the daemon's blocks.
  struct Key {
    std::uint64_t block = 0;
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;

    bool operator==(const Key&) const = default;
  };

  explicit DeviceMemory(const Device& device);

  // At least `bytes`, with any content. It becomes idle when its last owner lets go. Idle buffers, and then
  // copies, are evicted for it. Throws out_of_memory.
  Shared take(std::uint64_t bytes);

  // Null if the device has no copy.
  Shared find_copy(const Key& key);
  // Removes and gives the longest copy of a beginning of that part, with its length. Null if there is none.
  std::pair<Shared, std::uint64_t> take_beginning(const Key& key);
  void keep_copy(const Key& key, Shared copy);
  void forget_copies(std::vector<std::uint64_t> blocks);
  void forget_all_copies();

  // Releases what is not in use, until `bytes` more would fit. False if that released nothing.
  bool make_room(std::uint64_t bytes);
  // Releases the large buffers that have been idle since before `since`.
  void release_idle(Time since);
  bool has_large_idle() const;

 private:
  struct Idle {
    std::unique_ptr<Allocation> allocation;
    Time since;
  };
  struct Copy {
    Key key;
    Shared allocation;
  };

  std::uint64_t size_class(std::uint64_t bytes) const;
  std::unique_ptr<Allocation> reuse(std::uint64_t bytes);
  std::unique_ptr<Allocation> allocate(std::uint64_t bytes);
  bool drop_oldest_above(std::uint64_t bytes);

  const Device& device_;
  const std::uint64_t limit_;
  mutable std::mutex mutex_;  // never held while a buffer is dropped or a driver works
  std::uint64_t held_ = 0;    // by all that `take` has allocated and that is not yet released
  std::list<Idle> idle_;      // in both lists, the last used is first
  std::list<Copy> copies_;
};

}  // namespace clserve::cl
