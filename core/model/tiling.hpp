#pragma once

#include <cstdint>

namespace clserve {

// How a built-in kernel is fitted to a device.
struct Tiling {
  enum class Access {
    Strided,
    Contiguous
  };  // neighbouring work-items on neighbouring loads, or on long runs
  std::uint64_t local = 1;
  std::uint32_t vector_bytes = 16;    // of one load
  std::uint32_t loads_per_step = 1;   // that a work-item has in flight
  std::uint32_t groups_per_unit = 0;  // 0: as many groups as give each work-item one step
  Access access = Access::Strided;

  bool is_contiguous() const { return access == Access::Contiguous; }
  bool operator==(const Tiling&) const = default;
};

}  // namespace clserve
