#pragma once

#include "lower/pieces.hpp"
#include "model/plan.hpp"

namespace clserve {

// How a piece is spread over the device.
struct Grid {
  std::uint64_t groups = 1;
  std::uint64_t workers = 1;  // of each group: the work-items that local memory has room for
};
Grid grid_for(const Pass& pass, const Tiling& tiling, std::uint64_t count, const DeviceFacts& device);

// Its last buffer is the output, still without a destination.
Plan plan_piece(const Pass& pass, const Tiling& tiling, const Pieces& pieces, const Piece& piece,
                const DeviceFacts& device, Budget& budget);

}  // namespace clserve
