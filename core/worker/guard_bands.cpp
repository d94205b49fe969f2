#include "worker/guard_bands.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <random>

#include "system/embedded.hpp"
#include "system/str.hpp"

namespace clserve {

std::span<const EmbeddedFile> worker_files();

namespace guard_bands {
namespace {

constexpr std::uint32_t highest_rank = (1 << 14) - 1;

// A stray write shows only if it changes a band. So no byte is 0 or 255; buffers differ, as a loop that
// overruns often copies one's band into another's; and read as floats of any width the values are negative
// and of a middling size, so that adding to them is not lost in rounding.
ValueArgument pattern_from(std::uint64_t place, std::uint32_t index) {
  std::string pattern;
  for (; pattern.size() < 16; ++place) {
    const std::uint64_t lane = place % 8;
    pattern += static_cast<char>(lane % 4 == 3 ? 0xbe + index % 4
                                               : 0x83 + (std::uint64_t{index} * 7 + lane * 17) % 113);
  }
  return {pattern};
}

// `bytes` is how much the kernel goes through. A lone work-item is a CPU's quickest.
void launch(Queue& queue, const char* kernel, std::uint64_t bytes, std::vector<Argument> arguments,
            std::span<const cl_mem> buffers) {
  Engine& engine = queue.engine;
  const DeviceFacts& device = engine.device.facts;
  if (!engine.guards) {
    engine.guards =
        engine.programs
            .obtain({std::string(worker_files().front().content), str::format("-DBAND={}", width)}, false)
            .executable;
    engine.programs.hide(engine.guards);
  }
  const bool is_cpu = device.type == DeviceType::Cpu;
  const std::uint64_t limit = std::bit_floor(engine.guards->kernel(kernel).info.max_work_group_size);
  const std::uint64_t local =
      is_cpu ? 1 : std::clamp<std::uint64_t>(limit, 1, device.unified_memory ? 64 : 256);
  // Below 65,535 work-items, or PoCL would compile it anew.
  const std::uint64_t most_groups = std::min<std::uint64_t>(std::uint64_t{device.compute_units} * 16, 32768);
  const std::uint64_t groups =
      std::clamp<std::uint64_t>(bytes / (is_cpu ? 256 << 10 : 16 * local), 1, most_groups);
  arguments.emplace_back(TallyArgument{});
  queue.launch(*engine.guards, {0, kernel, std::move(arguments), {groups * local}, {local}}, buffers);
}

void launch_on_bands(Queue& queue, const char* kernel, const Guarded& guarded, std::uint64_t bytes,
                     std::uint32_t last) {
  if (guarded.band == 0) return;
  launch(queue, kernel, std::max(bytes, width),
         {BufferArgument{0}, by_value(guarded.bytes), pattern_from(0, guarded.index),
          pattern_from(guarded.bytes, guarded.index), by_value(last)},
         {&guarded.buffer, 1});
}

}  // namespace

void lay(Queue& queue, const Guarded& guarded, bool with_zeros) {
  launch_on_bands(queue, "clserve_lay", guarded, with_zeros ? guarded.bytes : 0, with_zeros);
}

void inspect(Queue& queue, const Guarded& guarded) {
  launch_on_bands(queue, "clserve_inspect", guarded, 0, highest_rank - guarded.index);
}

std::optional<Damage> damage(const Engine& engine) {
  const std::uint32_t word = engine.tally.damage();
  if (word == 0) return std::nullopt;
  return Damage{highest_rank - (word >> 18), (word >> 17 & 1) != 0, word & ((1 << 17) - 1)};
}

std::uint64_t checksum(Queue& queue, const Guarded& guarded, cl_mem copy) {
  static const std::uint32_t seed = std::random_device()();
  const std::array buffers{guarded.buffer, copy ? copy : guarded.buffer};
  launch(queue, "clserve_sum", guarded.bytes,
         {BufferArgument{0}, by_value(guarded.bytes), by_value(seed), BufferArgument{1},
          by_value(std::uint32_t{copy != nullptr})},
         buffers);
  queue.settle_and_count();
  return queue.engine.tally.take_checksum();
}

}  // namespace guard_bands

}  // namespace clserve
