#pragma once

#include "worker/queue.hpp"

namespace clserve {

// Known bytes on both sides of a buffer, which show whether a kernel wrote outside it. The device lays and
// inspects them itself: see guards.cl.
namespace guard_bands {

inline constexpr std::uint64_t width = 64 << 10;  // a multiple of any device's alignment, and of any page

// `bytes` lie `band` into the buffer, which is the `index`th of its plan.
struct Guarded {
  cl_mem buffer = nullptr;
  std::uint64_t bytes = 0;
  std::uint32_t index = 0;
  std::uint64_t band = width;  // or 0, and then there is nothing to lay or inspect

  cl::Place content() const { return {buffer, band}; }
};

void lay(Queue& queue, const Guarded& guarded, bool with_zeros);
void inspect(Queue& queue, const Guarded& guarded);

struct Damage {
  std::uint32_t index = 0;
  bool is_past_end = false;
  std::uint64_t reach = 0;  // from the buffer
};
// What the inspections found, once they are counted.
std::optional<Damage> damage(const Engine& engine);

// Waits for it. The content also goes to `copy`, if there is one.
std::uint64_t checksum(Queue& queue, const Guarded& guarded, cl_mem copy = nullptr);

}  // namespace guard_bands

}  // namespace clserve
