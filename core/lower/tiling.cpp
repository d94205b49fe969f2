#include "lower/tiling.hpp"

#include <algorithm>
#include <bit>

#include "lower/formula.hpp"
#include "lower/sources.hpp"

namespace clserve {
namespace {

// A CPU keeps the steps of a whole group on one thread's stack.
constexpr std::uint64_t largest_group_step = 512 << 10;

std::uint32_t widest_vector(DType dtype) { return std::min<std::uint32_t>(64, 16 * size_of(dtype)); }

}  // namespace

Tiling default_tiling(const Reducer* reducer, DType dtype, const DeviceFacts& device) {
  if (device.type == DeviceType::Cpu) {
    return {.local = 1,
            .vector_bytes = std::min(32U, widest_vector(dtype)),
            .loads_per_step = reducer ? 64U : 2U,
            .groups_per_unit = 16,
            .access = Tiling::Access::Contiguous};
  }
  Tiling tiling = reducer ? reducer->gpu_tiling(dtype) : Tiling{.local = 256};
  // A GPU in a phone or a laptop has few registers for each work-item, so it gets more items instead.
  if (device.unified_memory && tiling.loads_per_step > 4) {
    tiling.groups_per_unit = tiling.groups_per_unit * tiling.loads_per_step / 4;
    tiling.loads_per_step = 4;
  }
  return with_local(tiling, modest_local(tiling.local, device));
}

Tiling fitted_to(const Pass& pass, Tiling tiling, const DeviceFacts& device) {
  const DType lane_dtype = pass.lane_dtype();
  if (size_of(lane_dtype) != size_of(pass.dtype()))
    tiling.vector_bytes = default_tiling(nullptr, lane_dtype, device).vector_bytes;
  if (tiling.is_contiguous()) return tiling;
  // A step is unrolled, and all that it loads is in registers at once.
  const auto is_strided = [&](const Pass::Load& load) { return !is_contiguous(load.view, pass.lengths); };
  const bool is_long = cost_of_formula(pass, device) > 64 || std::ranges::any_of(pass.loads, is_strided);
  const std::uint32_t shares =
      std::max<std::size_t>(pass.reduction ? pass.loads.size() : pass.loads.size() / 2, 1);
  const std::uint32_t loads =
      std::clamp(tiling.loads_per_step / shares, 1U, is_long ? 2 : tiling.loads_per_step);
  if (is_long)
    tiling.groups_per_unit =
        std::min(tiling.groups_per_unit * tiling.loads_per_step / loads, most_groups_per_unit);
  tiling.loads_per_step = loads;
  return tiling;
}

Tiling with_local(Tiling tiling, std::uint64_t local) {
  if (tiling.groups_per_unit != 0 && !tiling.is_contiguous()) {
    tiling.groups_per_unit =
        std::clamp<std::uint64_t>(tiling.groups_per_unit * tiling.local / local, 1, most_groups_per_unit);
  }
  tiling.local = local;
  const std::uint64_t fitting_loads = std::bit_floor(largest_group_step / (local * tiling.vector_bytes));
  tiling.loads_per_step = std::clamp<std::uint64_t>(fitting_loads, 1, tiling.loads_per_step);
  return tiling;
}

bool is_usable(const Tiling& tiling, DType dtype, const DeviceFacts& device) {
  // Longer steps would overflow the sums' lanes, or a GPU's registers.
  const std::uint32_t most_loads = tiling.is_contiguous() ? 64 : 256 / std::max(tiling.vector_bytes, 1U);
  return tiling.local >= 1 && tiling.local <= largest_local(device) &&
         std::has_single_bit(tiling.vector_bytes) &&
         tiling.vector_bytes >= std::max<std::uint64_t>(8, 2 * size_of(dtype)) &&
         tiling.vector_bytes <= widest_vector(dtype) && tiling.loads_per_step >= 1 &&
         tiling.loads_per_step <= most_loads &&
         tiling.local * tiling.loads_per_step * tiling.vector_bytes <= largest_group_step &&
         tiling.groups_per_unit <= most_groups_per_unit;
}

TilingChoices tiling_choices(const Reducer* reducer, DType dtype, Tiling::Access access,
                             const DeviceFacts& device) {
  TilingChoices choices{.local = {32, 64, 128, 256, 512, 1024},
                        .vector_bytes = {8, 16, 32, 64},
                        .loads_per_step = {1, 2, 4, 8},
                        .groups_per_unit = {1, 2, 4, 8, 16, 32, 64}};
  if (access == Tiling::Access::Contiguous) {
    choices.local = {1, 8, 64};
    if (reducer) choices.loads_per_step = {8, 16, 32, 64};
  } else if (!reducer) {
    choices.groups_per_unit.push_back(0);
  } else {
    choices.loads_per_step.push_back(12);
  }
  std::erase_if(choices.local, [&](std::uint64_t local) { return local > largest_local(device); });
  if (choices.local.empty()) choices.local = {largest_local(device)};
  std::erase_if(choices.vector_bytes,
                [&](std::uint32_t bytes) { return !is_usable({.vector_bytes = bytes}, dtype, device); });
  return choices;
}

}  // namespace clserve
