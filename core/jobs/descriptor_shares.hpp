#pragma once

#include <algorithm>
#include <cstdint>

namespace clserve {

// How the daemon's open files are shared out, so that a worker can always be started.
struct DescriptorShares {
  // `limit` is the process's, and `open` are in use for good.
  DescriptorShares(std::uint64_t limit, std::uint64_t open, std::uint64_t devices) {
    constexpr std::uint64_t per_worker = 6;  // three sockets, two pipes and the lock on its folder
    constexpr std::uint64_t per_device = 2 * per_worker + 10;  // a starting one's own ends, twice
    constexpr std::uint64_t in_passing = 2;  // a client that waits to be admitted, and a file
    constexpr std::uint64_t half_of_usual_mappings = 32768;
    const std::uint64_t reserved = std::min(open + in_passing + devices * per_device, limit - limit / 4);
    const std::uint64_t shared = limit - reserved;
    arrays = std::min({limit - std::min<std::uint64_t>(limit / 4, 256), half_of_usual_mappings,
                       shared - std::min(shared, std::max<std::uint64_t>(shared / 64, 2))});
    // Each device may also have a worker for `sanitize`, which is not worth the last connections.
    const std::uint64_t left = shared - arrays;
    connections = left > 2 * devices * per_worker ? left - devices * per_worker : left;
  }

  // Of the arrays' share, what further connections may take while it is free.
  std::uint64_t most_borrowed() const { return arrays - arrays / 8; }

  std::uint64_t arrays = 0;  // each large one is an open file and a mapping
  std::uint64_t connections = 0;
};

}  // namespace clserve
