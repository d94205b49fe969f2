#pragma once

#include "ops/built_in.hpp"

namespace clserve {

// Chooses which shapes to try. It changes one field of the quickest shape so far at a time, the cheapest
// and smallest changes first, so it can be stopped at any point.
class ShapeSearch {
 public:
  // `seeds` come first, in their order.
  ShapeSearch(const BuiltIn& op, DType dtype, const DeviceFacts& device, std::vector<KernelShape> seeds);

  // Nothing once no single change is left to try.
  std::optional<KernelShape> next() const;
  // Without a time, the shape is out.
  void record(const KernelShape& shape, std::optional<double> us);

  // The shapes that were quicker than `rival`, quickest first.
  std::vector<KernelShape> quicker_than(const KernelShape& rival) const;
  std::size_t tried() const { return results_.size(); }

 private:
  struct Result {
    KernelShape shape;
    std::optional<double> us;
  };

  std::vector<KernelShape> neighbours(const KernelShape& shape) const;
  KernelShape in_other_access(const KernelShape& shape) const;

  const BuiltIn& op_;
  DType dtype_;
  const DeviceFacts& device_;
  std::vector<KernelShape> seeds_;
  std::vector<Result> results_;
  std::optional<Result> leader_;
};

}  // namespace clserve
