#pragma once

#include "model/numbers/float_format.hpp"
#include "reducers/reducer.hpp"

namespace clserve {

// NumPy's linear method: each quantile lies between the element at some place in sorted order and the next.
class Quantiles {
 public:
  // With no parameter, the median. Throws invalid for a q outside of 0 to 1.
  explicit Quantiles(const Reduction& reduction);

  std::size_t size() const { return fractions_.size(); }
  // Among `count` elements, which is not 0.
  std::uint64_t place(std::size_t which, std::uint64_t count) const;
  // Whether the next element has a share in it.
  bool needs_next(std::size_t which, std::uint64_t count) const { return weight(which, count) != 0; }
  // Whether a slice's quantiles are NaN, if `count` of its `length` elements are numbers.
  bool are_nan(std::uint64_t count, std::uint64_t length) const {
    return count == 0 || (count < length && !skips_nans_);
  }
  std::uint64_t nan() const { return FloatFormat(result_).nan; }
  // The result's bits, from the two elements' ranks.
  std::uint64_t value(std::size_t which, std::uint64_t count, std::uint64_t rank,
                      std::uint64_t next_rank) const;

 private:
  double weight(std::size_t which, std::uint64_t count) const;
  std::uint64_t interpolate(std::uint64_t low, std::uint64_t high, double weight) const;

  DType dtype_;
  DType result_;
  bool skips_nans_;
  std::vector<double> fractions_;
};

}  // namespace clserve
