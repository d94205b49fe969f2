#pragma once

#include <string>

#include "lower/placing.hpp"

namespace clserve {

// The only code that is generated. kernels/skeletons/walk.cl or seats.cl says what it defines. Numbers,
// lengths and strides are arguments, so that another value of one builds nothing.
struct Loader {
  std::string source;  // leaves the macros standing for the elements' dtype
  std::string options;
  std::vector<Argument> arguments;
};

Loader write_loader(const Pass& pass, const Piece& piece, std::span<const Placed> places, std::uint32_t lanes,
                    const DeviceFacts& device);

}  // namespace clserve
