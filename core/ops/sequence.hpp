// Generated arrays, which are the same bits on every device and on the host.
#pragma once

#include "model/array_spec.hpp"
#include "model/device.hpp"
#include "model/plan.hpp"

namespace clserve {

// A generator whose numbers have been converted.
struct Sequence {
  static constexpr std::uint64_t longest = std::uint64_t{1} << 34;

  Generator::Kind kind = Generator::Kind::Range;
  std::uint64_t start = 0;  // the bits of the start, the fill value or the seed
  std::uint64_t step = 0;
};

// Throws invalid, naming the first element that `dtype` cannot hold, or out_of_memory if it is too long.
Sequence bind_sequence(const Generator& generator, DType dtype, const std::string& field);

// Adds the launch that fills `out` with `count` elements from `first` on.
void generate_on_device(const Sequence& sequence, DType dtype, std::uint64_t first, std::uint64_t count,
                        BufferArgument out, Plan& plan, const DeviceFacts& device);

void generate_on_host(const Sequence& sequence, DType dtype, Block& out);

}  // namespace clserve
