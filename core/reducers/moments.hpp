// Statistics of the exact sum of the elements and of their products: sum, mean, var, std, norm and dot.
#pragma once

#include "reducers/exact_sum.hpp"
#include "reducers/reducer.hpp"

namespace clserve {

DType sum_dtype(const Reduction& sum);
DType mean_dtype(const Reduction& mean);

std::optional<SliceKernel> moments_kernel(const Reduction& reduction, const DeviceFacts& device, bool sure);

class Moments : public Accumulator {
 public:
  explicit Moments(const Reduction& reduction) : reduction_(reduction) {}

  void add_elements(Elements elements, Elements factors) override;
  std::uint64_t finish(std::uint64_t which) override;

 protected:
  const Reduction reduction_;
  // Of the finite ones: of integers, or of a float dtype's units.
  ExactSum sum_;
  ExactSum products_;
  std::uint64_t specials_ = 0;  // as in kernels/reducers/specials.cl
  std::uint64_t count_ = 0;

 private:
  std::uint64_t finish_variance(const FloatFormat& format, int exponent) const;
};

}  // namespace clserve
