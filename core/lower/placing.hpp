#pragma once

#include "lower/pieces.hpp"
#include "model/plan.hpp"

namespace clserve {

// A load, once its array is in a buffer.
struct Placed {
  BufferArgument buffer;
  View view;  // of the buffer
};

// Adds the buffers that a piece's loads read to the plan.
std::vector<Placed> place_loads(const Pass& pass, const Pieces& pieces, const Piece& piece, Plan& plan,
                                const DeviceFacts& device, Budget& budget);

}  // namespace clserve
