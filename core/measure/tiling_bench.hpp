#pragma once

#include "measure/sample.hpp"
#include "measure/timed_op.hpp"

namespace clserve {

// Checks and times tilings of one built-in on a device. Every call throws a Problem if the driver refuses
// the tiling or a result is wrong.
class TilingBench {
 public:
  // Makes ever larger samples, for as long as the default tiling is quick on them.
  TilingBench(const TimedOp& op, DType dtype, Session& session);

  // Runs a tiling on every sample, smallest first, and gives its least microseconds on the largest.
  // Nothing if it is so slow that going on would be useless or unsafe.
  std::optional<double> screen(const Tiling& tiling);

  // The median microseconds, on the largest sample, of a tiling that has passed `screen`.
  double time(const Tiling& tiling);

  // The checks that are too dear for every candidate. They also build the programs that jobs will use.
  void confirm(const Tiling& tiling);

  // The default tiling, in a work-group that the device takes.
  const Tiling& baseline() const { return baseline_; }

 private:
  struct Level {
    std::vector<Sample> samples;  // of one count
    double baseline_us = 0;

    std::uint64_t count() const { return samples.front().call.count(); }
  };

  double least_us(const Level& level, const Tiling& tiling);
  KernelProfile run(const Sample& sample, const Tiling& tiling, ExecuteOptions options);
  void confirm_variant(const TimedCall& call, const Tiling& tiling);

  Session& session_;
  Tiling baseline_;
  std::vector<Level> levels_;
};

}  // namespace clserve
