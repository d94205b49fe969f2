// Generated arrays, which are the same bits on every device and on the host.
#pragma once

#include <functional>

#include "model/requests/array_spec.hpp"

namespace clserve {

// A generator whose numbers have been converted.
struct Sequence {
  static constexpr std::uint64_t longest = std::uint64_t{1} << 34;

  Generator::Kind kind = Generator::Kind::Range;
  std::uint64_t start = 0;  // the bits of the start, the fill value or the seed
  std::uint64_t step = 0;

  bool is_float_range(DType dtype) const { return kind == Generator::Kind::Range && is_float(dtype); }
};

// Throws invalid, naming the first element that `dtype` cannot hold, or out_of_memory if it is too long.
Sequence bind_sequence(const Generator& generator, DType dtype, const std::string& field);

// From an index to its element's bits.
std::function<std::uint64_t(std::uint64_t)> elements_of(const Sequence& sequence, DType dtype);

}  // namespace clserve
