#pragma once

#include "model/numbers/float_format.hpp"

namespace clserve {

// start + i * step without any rounding, in the fixed point that kernels/generators/float_range.cl takes.
class FloatRange {
 public:
  // Two's complement, lowest first.
  using FixedPoint = std::array<std::uint32_t, 8>;

  // Of finite floats' bits, for fewer than 2^34 elements.
  FloatRange(DType dtype, std::uint64_t start, std::uint64_t step);

  // The bits of an element: its true value, rounded once.
  std::uint64_t element(std::uint64_t index) const;

  // These count units of 2^position().
  FixedPoint fixed_element(std::uint64_t index) const;
  const FixedPoint& fixed_step() const { return step_; }
  int position() const { return position_; }

 private:
  FloatFormat format_;
  std::uint64_t first_;
  FixedPoint start_{};
  FixedPoint step_{};
  int position_ = 0;
};

}  // namespace clserve
