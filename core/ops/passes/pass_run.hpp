#pragma once

#include "lower/slice_plan.hpp"
#include "ops/execute.hpp"

namespace clserve {

// Runs the plans of one pass, and adds up what they took.
class PassRun {
 public:
  PassRun(const Pass& of, const Tiling& in, const ExecuteOptions& with, Session& on);

  // The plan takes the pass's progress from `from` to `to`, both of 0 to 1.
  void run(Plan& plan, double from, double to);
  // Likewise, for the one plan that a piece needs.
  void run(Plan& plan, const Pieces& pieces, const Piece& piece);
  BlockPtr on_host();
  // Uninitialised.
  std::shared_ptr<Block> new_result() const;
  Execution finish(BlockPtr result);

  const Pass& pass;
  const Tiling& tiling;
  const ExecuteOptions& options;
  Session& session;
  const Site site;

 private:
  Execution execution_;
  std::vector<double> pass_us_;
};

}  // namespace clserve
