#pragma once

#include "measure/timed_op.hpp"

namespace clserve {

// Chooses which tilings to try. It changes one field of the quickest tiling so far at a time, the cheapest
// and smallest changes first, so it can be stopped at any point.
class TilingSearch {
 public:
  // `seeds` come first, in their order.
  TilingSearch(const TimedOp& op, DType dtype, const DeviceFacts& device, std::vector<Tiling> seeds);

  // Nothing once no single change is left to try.
  std::optional<Tiling> next() const;
  // Without a time, the tiling is out.
  void record(const Tiling& tiling, std::optional<double> us);

  // The tilings that were quicker than `rival`, quickest first.
  std::vector<Tiling> quicker_than(const Tiling& rival) const;
  std::size_t tried() const { return results_.size(); }

 private:
  struct Result {
    Tiling tiling;
    std::optional<double> us;
  };

  std::vector<Tiling> neighbours(const Tiling& tiling) const;
  Tiling in_other_access(const Tiling& tiling) const;

  const TimedOp& op_;
  DType dtype_;
  const DeviceFacts& device_;
  std::vector<Tiling> seeds_;
  std::vector<Result> results_;
  std::optional<Result> leader_;
};

}  // namespace clserve
