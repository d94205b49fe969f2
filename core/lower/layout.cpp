#include "lower/layout.hpp"

#include <algorithm>
#include <bit>

#include "lower/sources.hpp"

namespace clserve {
namespace {

// Keeps the limbs of kernels/math/long_number.cl from overflowing, and moments_bounded.cl within its bound.
constexpr std::uint64_t most_rows_per_seat = 1 << 28;
// A CPU takes longer to hand a group to a thread than to read this many elements.
constexpr std::uint64_t least_per_cpu_group = 16384;
// So many neighbouring seats load as one.
constexpr std::uint64_t warp = 32;

bool is_cpu(const DeviceFacts& device) { return device.type == DeviceType::Cpu; }

// Enough groups to keep the device busy to the end.
std::uint64_t groups_wanted(std::uint64_t elements, const DeviceFacts& device) {
  const std::uint64_t units = device.compute_units;
  if (is_cpu(device)) return std::min(16 * units, divide_rounding_up(elements, least_per_cpu_group));
  return units * (device.unified_memory ? 8 : 16);
}

// A CPU pools its lanes by fixed shuffles, which need a power of two.
std::uint64_t width_for(std::uint64_t interleaved, std::uint64_t seats, const DeviceFacts& device) {
  if (is_cpu(device)) return std::min(std::bit_ceil(interleaved), seats);
  return interleaved <= seats / 2 ? interleaved : std::min({interleaved, 2 * warp, seats});
}

}  // namespace

// Neighbouring seats follow the smallest stride. Seats share a slice to do that, or to fill the device;
// groups share one only to fill it.
Layout lay_out(std::uint64_t slices, std::uint64_t rows, std::uint64_t interleaved, const Seating& seating,
               const DeviceFacts& device) {
  const std::uint64_t seats = seating.seats;
  const std::uint64_t groups = groups_wanted(slices * rows, device);
  interleaved = std::min(interleaved, slices);
  std::uint64_t width = width_for(interleaved, seats, device);
  const std::uint64_t to_fill = (is_cpu(device) ? 1 : groups) * seats / slices;
  const std::uint64_t wanted_team =
      std::min(std::max(divide_rounding_up(warp, width), to_fill), rows / seating.least_rows);
  std::uint64_t team =
      seating.most_shared == 0 ? 1 : std::bit_floor(std::clamp<std::uint64_t>(wanted_team, 1, seats / width));

  const std::uint64_t most_seated = std::min(seating.most_seated, team > 1 ? seating.most_shared : seats);
  width = std::min(width, most_seated);
  if (team > 1) team = std::max(team, std::bit_floor(seats / most_seated));
  const std::uint64_t stack = std::min(seats / team, most_seated) / width;

  const std::uint64_t strip = std::min(seating.most_strip, divide_rounding_up(interleaved, stack * width));
  const std::uint64_t tiles = divide_rounding_up(slices, stack * width * strip);
  const std::uint64_t chunks =
      std::max(std::min({groups / tiles, rows / (team * seating.least_rows), seating.most_states / slices}),
               divide_rounding_up(rows, team * most_rows_per_seat));

  const auto word = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  return {.slices = word(slices),
          .rows = word(rows),
          .width = word(width),
          .team = word(team),
          .stack = word(stack),
          .strip = word(strip),
          .chunks = word(chunks),
          .tiles = word(tiles)};
}

// A GPU's own scheduler evens out a few rounds of groups better than a loop would.
std::uint64_t groups_for(const Layout& layout, const DeviceFacts& device) {
  const std::uint64_t most =
      groups_wanted(std::uint64_t{layout.slices} * layout.rows, device) * (is_cpu(device) ? 1 : 4);
  return layout.chunks * std::clamp<std::uint64_t>(most / layout.chunks, 1, layout.tiles);
}

}  // namespace clserve
