#include "ops/measure/shape_search.hpp"

#include <algorithm>

#include "ops/planning.hpp"

namespace clserve {
namespace {

// How many of `choices` a change from `from` to `to` passes or lands on.
template <class T>
int steps_between(const std::vector<T>& choices, T from, T to) {
  return static_cast<int>(std::ranges::count_if(choices, [&](T value) {
    return value != from && std::min(from, to) <= value && value <= std::max(from, to);
  }));
}

}  // namespace

ShapeSearch::ShapeSearch(const BuiltIn& op, DType dtype, const DeviceFacts& device,
                         std::vector<KernelShape> seeds)
    : op_(op), dtype_(dtype), device_(device), seeds_(std::move(seeds)) {}

std::optional<KernelShape> ShapeSearch::next() const {
  std::vector<KernelShape> shapes = seeds_;
  if (leader_) std::ranges::copy(neighbours(leader_->shape), std::back_inserter(shapes));
  for (const KernelShape& shape : shapes) {
    if (is_usable(shape, dtype_, device_) && std::ranges::count(results_, shape, &Result::shape) == 0)
      return shape;
  }
  return std::nullopt;
}

void ShapeSearch::record(const KernelShape& shape, std::optional<double> us) {
  results_.push_back({shape, us});
  // Following every flicker would spend the time on shapes that are all alike.
  if (us && (!leader_ || *us * 1.01 < leader_->us)) leader_ = results_.back();
}

std::vector<KernelShape> ShapeSearch::quicker_than(const KernelShape& rival) const {
  std::vector<Result> ranking = results_;
  std::erase_if(ranking, [](const Result& result) { return !result.us; });
  std::ranges::stable_sort(ranking, {}, &Result::us);
  std::vector<KernelShape> shapes;
  for (const Result& result : ranking) {
    if (result.shape == rival) break;
    shapes.push_back(result.shape);
  }
  return shapes;
}

std::vector<KernelShape> ShapeSearch::neighbours(const KernelShape& shape) const {
  const ShapeChoices choices = shape_choices(op_, dtype_, shape.access, device_);
  std::vector<std::pair<int, KernelShape>> by_cost;
  const auto vary = [&](auto field, const auto& values, bool needs_build) {
    for (const auto value : values) {
      KernelShape changed = shape;
      changed.*field = value;
      by_cost.emplace_back(needs_build ? steps_between(values, shape.*field, value) : 0, changed);
    }
  };
  vary(&KernelShape::groups_per_unit, choices.groups_per_unit, false);
  vary(&KernelShape::vector_bytes, choices.vector_bytes, true);
  vary(&KernelShape::loads_per_step, choices.loads_per_step, true);
  for (const std::uint64_t local : choices.local)
    by_cost.emplace_back(steps_between(choices.local, shape.local, local), with_local(shape, local));
  by_cost.emplace_back(1, in_other_access(shape));

  std::ranges::stable_sort(by_cost, {}, [](const auto& entry) { return entry.first; });
  std::vector<KernelShape> shapes;
  shapes.reserve(by_cost.size());
  for (const auto& entry : by_cost) shapes.push_back(entry.second);
  return shapes;
}

// What suits one pattern says little about the other, which therefore starts from the middle of its choices.
KernelShape ShapeSearch::in_other_access(const KernelShape& shape) const {
  using enum KernelShape::Access;
  const KernelShape::Access access = shape.access == Strided ? Contiguous : Strided;
  const ShapeChoices choices = shape_choices(op_, dtype_, access, device_);
  const auto middle = [](const auto& values) { return values[(values.size() - 1) / 2]; };
  return {middle(choices.local), middle(choices.vector_bytes), middle(choices.loads_per_step),
          middle(choices.groups_per_unit), access};
}

}  // namespace clserve
