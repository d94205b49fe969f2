// How a kernel's work is dealt out on a device. A null reducer stands for the map skeleton.
#pragma once

#include "lower/pass.hpp"

namespace clserve {

// Bounds what the host has to combine.
inline constexpr std::uint32_t most_groups_per_unit = 256;

Tiling default_tiling(const Reducer* reducer, DType dtype, const DeviceFacts& device);

// Adapts a tiling for plain arrays of the pass's dtype to the pass's formula.
Tiling fitted_to(const Pass& pass, Tiling tiling, const DeviceFacts& device);

// The same tiling with another work-group size, and about as many work-items in all.
Tiling with_local(Tiling tiling, std::uint64_t local);

// Whether the kernels can be built in this tiling, and the device allows its groups.
bool is_usable(const Tiling& tiling, DType dtype, const DeviceFacts& device);

// The values worth trying for each field of a tiling. Not every combination is_usable().
struct TilingChoices {
  std::vector<std::uint64_t> local;
  std::vector<std::uint32_t> vector_bytes;
  std::vector<std::uint32_t> loads_per_step;
  std::vector<std::uint32_t> groups_per_unit;
};
TilingChoices tiling_choices(const Reducer* reducer, DType dtype, Tiling::Access access,
                             const DeviceFacts& device);

}  // namespace clserve
