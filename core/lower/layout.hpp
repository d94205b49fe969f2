// How a reduction by axis is dealt out. kernels/skeletons/seats.cl explains the words.
#pragma once

#include <array>
#include <cstdint>

#include "model/device.hpp"

namespace clserve {

// The kernels get this as it is.
struct Layout {
  std::array<std::uint32_t, 2> first_row{};
  std::uint32_t slices = 1;
  std::uint32_t rows = 1;
  std::uint32_t width = 1;
  std::uint32_t team = 1;
  std::uint32_t stack = 1;
  std::uint32_t strip = 1;
  std::uint32_t chunks = 1;
  std::uint32_t tiles = 1;

  std::uint64_t seated_slices() const { return std::uint64_t{stack} * width; }
};

// The limits that a kernel sets on its layout.
struct Seating {
  std::uint64_t seats = 1;       // of a group
  std::uint64_t least_rows = 1;  // that pay for a place in a team
  std::uint64_t most_strip = 1;
  std::uint64_t most_shared = UINT32_MAX;  // slices of a tile that has teams; with 0 there are none
  std::uint64_t most_seated = UINT32_MAX;  // slices of any tile
  std::uint64_t most_states = UINT32_MAX;  // chunks times slices, if there are several chunks
};

// `interleaved` is as in Pass.
Layout lay_out(std::uint64_t slices, std::uint64_t rows, std::uint64_t interleaved, const Seating& seating,
               const DeviceFacts& device);

std::uint64_t groups_for(const Layout& layout, const DeviceFacts& device);

}  // namespace clserve
