#pragma once

#include "model/device.hpp"
#include "model/plan.hpp"
#include "operands/operand.hpp"

namespace clserve {

// Kernels index with 32 bits, and need room to step past the end.
inline constexpr std::uint64_t most_elements_per_launch = std::uint64_t{1} << 31;

// A launch with a work-item for each of `count` elements. The kernel's parameters are `out`, the count, the
// `rest` and the tally.
Launch fill_launch(std::uint32_t program, std::string kernel, BufferArgument out, std::uint64_t count,
                   std::vector<Argument> rest, const DeviceFacts& device);

// Adds a buffer with `count` elements from `first` on, and the launch that generates them if need be.
BufferArgument add_to_plan(Plan& plan, const Operand& operand, std::uint64_t first, std::uint64_t count,
                           const DeviceFacts& device);

}  // namespace clserve
