// What the tests of views and of pieces share.
#pragma once

#include <random>

#include "graph/view.hpp"

namespace clserve {

inline std::int64_t between(std::mt19937_64& random, std::int64_t lowest, std::int64_t highest) {
  return lowest + static_cast<std::int64_t>(random() % (highest - lowest + 1));
}

// Where the element with this flat index lies, by a view's definition.
inline std::int64_t place_of(const View& view, const Shape& shape, std::uint64_t index) {
  std::int64_t place = view.offset;
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    place += static_cast<std::int64_t>(index % shape[axis]) * view.strides[axis];
  return place;
}

}  // namespace clserve
