#include "server/routes/decoding_slot.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "server/settings/machine.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t longest_short_body = 16 * 1024;
constexpr std::uint64_t memory_per_slot = 256 << 20;

// Not std::counting_semaphore, which can miss a wake-up in g++ 12's library.
struct Slots {
  std::mutex mutex;
  std::condition_variable freed;
  std::uint64_t free = std::max<std::uint64_t>(usable_memory() / memory_per_slot, 2);
};

Slots& slots() {
  static Slots shared;
  return shared;
}

}  // namespace

DecodingSlot::DecodingSlot(std::uint64_t body_bytes) : counts_(body_bytes > longest_short_body) {
  if (!counts_) return;
  std::unique_lock lock(slots().mutex);
  slots().freed.wait(lock, [] { return slots().free > 0; });
  --slots().free;
}

DecodingSlot::~DecodingSlot() {
  if (!counts_) return;
  const std::lock_guard lock(slots().mutex);
  ++slots().free;
  slots().freed.notify_one();
}

}  // namespace clserve
