#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/array.hpp"

namespace clserve {

// Where the elements of some shape lie in an array.
// Element [i, j] is at offset + i * strides[0] + j * strides[1].
struct View {
  std::int64_t offset = 0;
  std::vector<std::int64_t> strides;

  bool operator==(const View&) const = default;
};

// Of a whole array, in C order.
View plain_view(const Shape& shape);

// Whether the elements follow each other in C order.
bool is_contiguous(const View& view, const Shape& shape);

// A new shape whose every axis walks along one old axis, or along none: an index, a slice, a transpose or a
// broadcast.
struct Selection {
  struct Axis {
    std::size_t along = 0;
    std::int64_t step = 0;
  };
  Shape shape;
  std::vector<Axis> axes;            // one for each new length
  std::vector<std::int64_t> starts;  // one for each old axis

  void add(std::uint64_t length, Axis axis) {
    shape.push_back(length);
    axes.push_back(axis);
  }
};

View selected(const View& view, const Selection& selection);

// `from` must broadcast to `to`.
Selection broadcast(const Shape& from, const Shape& to);
// The other axes keep their order.
Selection axis_last(const Shape& shape, std::size_t axis);
// Throws invalid if there is none.
Shape common_shape(const Shape& left, const Shape& right);

// The same elements in another shape; nothing if no strides can say that.
std::optional<View> reshaped(const View& view, const Shape& from, const Shape& to);

}  // namespace clserve
