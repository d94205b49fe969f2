#include "server/routes/decoding_turn.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "server/machine.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t longest_short_body = 16 * 1024;
constexpr std::uint64_t memory_per_turn = 256 << 20;

// Not std::counting_semaphore, which can miss a wake-up in g++ 12's library.
struct Turns {
  std::mutex mutex;
  std::condition_variable freed;
  std::uint64_t free = std::max<std::uint64_t>(usable_memory() / memory_per_turn, 2);
};

Turns& turns() {
  static Turns shared;
  return shared;
}

}  // namespace

DecodingTurn::DecodingTurn(std::uint64_t body_bytes) : counts_(body_bytes > longest_short_body) {
  if (!counts_) return;
  std::unique_lock lock(turns().mutex);
  turns().freed.wait(lock, [] { return turns().free > 0; });
  --turns().free;
}

DecodingTurn::~DecodingTurn() {
  if (!counts_) return;
  const std::lock_guard lock(turns().mutex);
  ++turns().free;
  turns().freed.notify_one();
}

}  // namespace clserve
