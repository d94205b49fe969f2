#include "opencl/memory/staging.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <future>
#include <thread>

namespace clserve::cl {
namespace {

constexpr std::uint64_t largest_chunk = 4 << 20;
constexpr std::uint64_t smallest_chunk = 1 << 20;  // that is worth a thread
constexpr unsigned most_lanes = 8;

struct Chunk {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;  // 0: there are no more
};

}  // namespace

// One lane's way to the chunks of a transfer, which all lanes share.
class Staging::Chunks {
 public:
  Chunks(std::atomic<std::uint64_t>& taken, std::uint64_t total, std::uint64_t each,
         const Checkpoint* checkpoint)
      : taken_(taken), total_(total), each_(each), checkpoint_(checkpoint) {}
  Chunks(const Chunks&) = delete;
  Chunks& operator=(const Chunks&) = delete;
  ~Chunks() { taken_ = total_; }  // a lane that fails stops the others

  Chunk next() {
    if (checkpoint_) (*checkpoint_)();
    const std::uint64_t offset = std::min(taken_.fetch_add(each_), total_);
    return {offset, std::min(each_, total_ - offset)};
  }

 private:
  std::atomic<std::uint64_t>& taken_;
  std::uint64_t total_;
  std::uint64_t each_;
  const Checkpoint* checkpoint_;
};

void Staging::upload(Place to, const Block& from, std::uint64_t offset, std::uint64_t bytes,
                     const Checkpoint& checkpoint) {
  const char* source = from.part(offset, bytes).get();
  run_lanes(bytes, checkpoint, [&](const Lane& lane, Chunks& chunks) {
    std::array<EventHandle, 2> crossing;
    std::size_t slot = 0;
    for (Chunk chunk = chunks.next(); chunk.bytes > 0; chunk = chunks.next(), slot ^= 1) {
      from.prefault(offset + chunk.offset, chunk.bytes);
      if (crossing[slot]) wait_for(crossing[slot]);
      std::memcpy(lane.slots[slot], source + chunk.offset, chunk.bytes);
      crossing[slot] = device_.write(to + chunk.offset, lane.slots[slot], chunk.bytes);
      device_.flush();
    }
    for (const EventHandle& event : crossing) {
      if (event) wait_for(event);
    }
  });
}

void Staging::download(Block& to, std::uint64_t offset, Place from, std::uint64_t bytes,
                       const Checkpoint& checkpoint) {
  char* destination = to.part(offset, bytes).get();
  run_lanes(bytes, checkpoint, [&](const Lane& lane, Chunks& chunks) {
    std::array<Chunk, 2> asked;
    std::array<EventHandle, 2> crossing;
    const auto ask = [&](std::size_t slot) {
      asked[slot] = chunks.next();
      if (asked[slot].bytes == 0) return;
      crossing[slot] = device_.read(lane.slots[slot], from + asked[slot].offset, asked[slot].bytes);
      device_.flush();
    };
    ask(0);
    for (std::size_t slot = 0; asked[slot].bytes > 0; slot ^= 1) {
      to.prefault(offset + asked[slot].offset, asked[slot].bytes);
      ask(slot ^ 1);
      wait_for(crossing[slot]);
      std::memcpy(destination + asked[slot].offset, lane.slots[slot], asked[slot].bytes);
    }
  });
}

void Staging::run_lanes(std::uint64_t bytes, const Checkpoint& checkpoint,
                        const std::function<void(const Lane&, Chunks&)>& work) {
  static const unsigned threads = std::clamp(std::thread::hardware_concurrency(), 1U, most_lanes);
  const std::uint64_t slot_bytes = std::min(largest_chunk, device_.facts.max_allocation / 2);
  const std::uint64_t chunk_bytes =
      std::min(slot_bytes, std::bit_floor(std::max(bytes / threads, smallest_chunk)));
  const std::size_t count = std::min<std::uint64_t>(threads, (bytes + chunk_bytes - 1) / chunk_bytes);
  while (lanes_.size() < count) {
    MemHandle pinned = device_.create_buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, 2 * slot_bytes);
    char* mapped = device_.map({pinned.get()}, 2 * slot_bytes, CL_MAP_READ | CL_MAP_WRITE);
    lanes_.push_back({std::move(pinned), {mapped, mapped + slot_bytes}});
  }

  std::atomic<std::uint64_t> taken = 0;
  const auto run = [&](std::size_t lane) {
    Chunks chunks(taken, bytes, chunk_bytes, lane == 0 ? &checkpoint : nullptr);
    work(lanes_[lane], chunks);
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t lane = 1; lane < count; ++lane)
    helpers.push_back(std::async(std::launch::async, run, lane));
  run(0);
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace clserve::cl
