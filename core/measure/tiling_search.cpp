#include "measure/tiling_search.hpp"

#include <algorithm>

#include "lower/tiling.hpp"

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

TilingSearch::TilingSearch(const TimedOp& op, DType dtype, const DeviceFacts& device,
                           std::vector<Tiling> seeds)
    : op_(op), dtype_(dtype), device_(device), seeds_(std::move(seeds)) {}

std::optional<Tiling> TilingSearch::next() const {
  std::vector<Tiling> tilings = seeds_;
  if (leader_) std::ranges::copy(neighbours(leader_->tiling), std::back_inserter(tilings));
  for (const Tiling& tiling : tilings) {
    if (is_usable(tiling, dtype_, device_) && std::ranges::count(results_, tiling, &Result::tiling) == 0)
      return tiling;
  }
  return std::nullopt;
}

void TilingSearch::record(const Tiling& tiling, std::optional<double> us) {
  results_.push_back({tiling, us});
  // Following every flicker would spend the time on tilings that are all alike.
  if (us && (!leader_ || *us * 1.01 < leader_->us)) leader_ = results_.back();
}

std::vector<Tiling> TilingSearch::quicker_than(const Tiling& rival) const {
  std::vector<Result> ranking = results_;
  std::erase_if(ranking, [](const Result& result) { return !result.us; });
  std::ranges::stable_sort(ranking, {}, &Result::us);
  std::vector<Tiling> tilings;
  for (const Result& result : ranking) {
    if (result.tiling == rival) break;
    tilings.push_back(result.tiling);
  }
  return tilings;
}

std::vector<Tiling> TilingSearch::neighbours(const Tiling& tiling) const {
  const TilingChoices choices = tiling_choices(op_.reducer, dtype_, tiling.access, device_);
  std::vector<std::pair<int, Tiling>> by_cost;
  const auto vary = [&](auto field, const auto& values, bool needs_build) {
    for (const auto value : values) {
      Tiling changed = tiling;
      changed.*field = value;
      by_cost.emplace_back(needs_build ? steps_between(values, tiling.*field, value) : 0, changed);
    }
  };
  vary(&Tiling::groups_per_unit, choices.groups_per_unit, false);
  vary(&Tiling::vector_bytes, choices.vector_bytes, true);
  vary(&Tiling::loads_per_step, choices.loads_per_step, true);
  for (const std::uint64_t local : choices.local)
    by_cost.emplace_back(steps_between(choices.local, tiling.local, local), with_local(tiling, local));
  by_cost.emplace_back(1, in_other_access(tiling));

  std::ranges::stable_sort(by_cost, {}, [](const auto& entry) { return entry.first; });
  std::vector<Tiling> tilings;
  tilings.reserve(by_cost.size());
  for (const auto& entry : by_cost) tilings.push_back(entry.second);
  return tilings;
}

// What suits one pattern says little about the other, which therefore starts from the middle of its choices.
Tiling TilingSearch::in_other_access(const Tiling& tiling) const {
  using enum Tiling::Access;
  const Tiling::Access access = tiling.access == Strided ? Contiguous : Strided;
  const TilingChoices choices = tiling_choices(op_.reducer, dtype_, access, device_);
  const auto middle = [](const auto& values) { return values[(values.size() - 1) / 2]; };
  return {middle(choices.local), middle(choices.vector_bytes), middle(choices.loads_per_step),
          middle(choices.groups_per_unit), access};
}

}  // namespace clserve
