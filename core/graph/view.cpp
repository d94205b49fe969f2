#include "graph/view.hpp"

#include <algorithm>

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve {

View plain_view(const Shape& shape) {
  View view{0, std::vector<std::int64_t>(shape.size())};
  std::uint64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
    view.strides[axis] = static_cast<std::int64_t>(stride);
  return view;
}

bool is_contiguous(const View& view, const Shape& shape) {
  const View plain = plain_view(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && view.strides[axis] != plain.strides[axis]) return false;
  }
  return true;
}

// An empty view reads nothing, and only there could these products overflow.
View selected(const View& view, const Selection& selection) {
  View result{0, std::vector<std::int64_t>(selection.axes.size())};
  if (count_of(selection.shape) == 0) return result;
  result.offset = view.offset;
  for (std::size_t axis = 0; axis < view.strides.size(); ++axis)
    result.offset += selection.starts[axis] * view.strides[axis];
  for (std::size_t axis = 0; axis < selection.axes.size(); ++axis) {
    const auto [along, step] = selection.axes[axis];
    if (step != 0) result.strides[axis] = view.strides[along] * (selection.shape[axis] > 1 ? step : 1);
  }
  return result;
}

Selection broadcast(const Shape& from, const Shape& to) {
  Selection selection{.starts = std::vector<std::int64_t>(from.size())};
  const std::size_t added = to.size() - from.size();
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    const bool kept = axis >= added && from[axis - added] == to[axis];
    selection.add(to[axis], kept ? Selection::Axis{axis - added, 1} : Selection::Axis{});
  }
  return selection;
}

Selection axis_last(const Shape& shape, std::size_t axis) {
  Selection selection{.starts = std::vector<std::int64_t>(shape.size())};
  for (std::size_t other = 0; other < shape.size(); ++other) {
    if (other != axis) selection.add(shape[other], {other, 1});
  }
  selection.add(shape[axis], {axis, 1});
  return selection;
}

Shape common_shape(const Shape& left, const Shape& right) {
  Shape common = left.size() >= right.size() ? left : right;
  const Shape& other = left.size() >= right.size() ? right : left;
  auto length = common.rbegin();
  for (auto given = other.rbegin(); given != other.rend(); ++given, ++length) {
    if (*length == 1) *length = *given;
    if (*given == 1 || *given == *length) continue;
    throw invalid(
        "",
        str::format("The shapes {} and {} do not broadcast: from the last on, their lengths must be equal "
                    "or 1. To line up other axes, add one, as in x[:, None].",
                    to_string(left), to_string(right)));
  }
  return common;
}

// From the last axis on, each new length must divide a run of old axes that follow each other evenly.
std::optional<View> reshaped(const View& view, const Shape& from, const Shape& to) {
  View result{view.offset, std::vector<std::int64_t>(to.size())};
  if (count_of(to) == 0) return result;
  std::size_t old = from.size();
  std::uint64_t run = 1;
  std::int64_t stride = 1;
  for (std::size_t axis = to.size(); axis-- > 0;) {
    while (run % to[axis] != 0) {
      if (from[--old] == 1) continue;
      if (run == 1) stride = view.strides[old];
      if (view.strides[old] != stride * static_cast<std::int64_t>(run)) return std::nullopt;
      run *= from[old];
    }
    result.strides[axis] = stride;
    stride *= static_cast<std::int64_t>(to[axis]);
    run /= to[axis];
  }
  return result;
}

}  // namespace clserve
