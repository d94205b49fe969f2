#include "measure/fit.hpp"

#include <algorithm>

namespace clserve {

std::uint64_t device_room(const DeviceFacts& device) { return device.global_memory / 4; }

std::uint64_t bytes_past_caches(const DeviceFacts& device) {
  // Drivers of discrete GPUs often leave their largest cache out of what they report.
  const std::uint64_t least = std::uint64_t{device.unified_memory ? 256U : 1024U} << 20;
  return std::min(std::clamp(8 * device.global_cache, least, std::uint64_t{2} << 30), device_room(device));
}

std::uint64_t host_room(Budget& budget, std::uint64_t wanted) {
  constexpr std::uint64_t least = 256 << 10;
  // What is in use may be results that are evicted, so only asking tells.
  for (std::uint64_t bytes = std::min(wanted, std::max(budget.limit() / 2, least));; bytes /= 2) {
    try {
      budget.check_room(bytes);
      return bytes;
    } catch (const Problem&) {
      if (bytes / 2 < least) throw;
    }
  }
}

std::vector<std::uint64_t> counts_up_to(std::uint64_t largest) {
  std::vector<std::uint64_t> counts;
  for (std::uint64_t count = std::max<std::uint64_t>(largest, 8); counts.empty() || count >= 200; count /= 4)
    counts.push_back((count - 1) | 1);
  std::ranges::reverse(counts);
  return counts;
}

std::uint32_t passes_within(double total_us, double each_us) {
  return static_cast<std::uint32_t>(std::clamp(total_us / std::max(each_us, 1.0), 3.0, 50.0));
}

Tiling launchable(const Tiling& tiling, const TimedOp& op, DType dtype, Session& session) {
  const Operand zero{"a", dtype, {1}, BlockPtr(Block::create(session.budget(), size_of(dtype)))};
  const TimedCall call{&op, std::vector(op.arity(), zero)};
  return halving_if_refused(tiling, [&](const Tiling& tried) { execute(call, tried, {}, session); });
}

}  // namespace clserve
