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

std::uint64_t knob(const char* name, std::uint64_t usual) {
  FILE* f = fopen((std::string("/tmp/") + name).c_str(), "r");
  int v = 0;
  if (!f) return usual;
  if (fscanf(f, "%d", &v) != 1) v = 1;
  fclose(f);
  return v;
}

bool is_cpu(const DeviceFacts& device) { return device.type == DeviceType::Cpu; }

// That keep the device busy to the end.
std::uint64_t groups_wanted(const DeviceFacts& device) {
  return std::uint64_t{device.compute_units} *
         (device.unified_memory && !is_cpu(device) ? 8 : knob("K_GROUPS", 16));
}

}  // namespace

// Neighbouring seats follow the smallest stride. Seats share a slice to do that, or to fill the device;
// groups share one only to fill it.
Layout lay_out(std::uint64_t slices, std::uint64_t rows, std::uint64_t interleaved, const Seating& seating,
               const DeviceFacts& device) {
  const std::uint64_t seats = seating.seats;
  const std::uint64_t wanted =
      is_cpu(device) ? std::min(groups_wanted(device), divide_rounding_up(slices * rows, least_per_cpu_group))
                     : groups_wanted(device);
  const std::uint64_t together = std::min<std::uint64_t>(seats, knob("K_TOGETHER", 32));  // that load as one
  std::uint64_t width = std::min(
      {interleaved, slices, is_cpu(device) || interleaved > seats / 2 ? 2 * together : seats, seats});
  if (is_cpu(device)) width = std::bit_ceil(width);
  std::uint64_t team = std::max(divide_rounding_up(together, width),
                                is_cpu(device) ? seats / slices : wanted * seats / slices);
  team = std::bit_floor(
      std::clamp<std::uint64_t>(std::min(team, rows / knob("K_ROWS", seating.least_rows)), 1, seats / width));
  if (seating.most_shared == 0) team = 1;
  const std::uint64_t most_seated = std::min(seating.most_seated, team > 1 ? seating.most_shared : seats);
  if (seats / team > most_seated) {
    width = std::min(width, is_cpu(device) ? std::bit_floor(most_seated) : most_seated);
    if (team > 1) team = std::max(team, std::bit_floor(seats / most_seated));
  }
  const std::uint64_t stack = std::max<std::uint64_t>(std::min(seats / team, most_seated) / width, 1);
  const std::uint64_t seated = stack * width;
  const std::uint64_t strip =
      std::min(seating.most_strip, divide_rounding_up(std::min(interleaved, slices), seated));
  const std::uint64_t tiles = divide_rounding_up(slices, seated * strip);
  const std::uint64_t chunks =
      std::max(std::min({wanted / tiles, rows / (team * seating.least_rows), seating.most_states / slices}),
               divide_rounding_up(rows, team * most_rows_per_seat));

  const auto word = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  return {{},          word(slices), word(rows),   word(width), word(team),
          word(stack), word(strip),  word(chunks), word(tiles)};
}

std::uint64_t groups_for(const Layout& layout, const DeviceFacts& device) {
  const std::uint64_t most =
      is_cpu(device)
          ? std::min(groups_wanted(device),
                     divide_rounding_up(std::uint64_t{layout.slices} * layout.rows, least_per_cpu_group))
          : knob("K_MOST", 4) * groups_wanted(device);
  return layout.chunks * std::clamp<std::uint64_t>(most / layout.chunks, 1, layout.tiles);
}

}  // namespace clserve
