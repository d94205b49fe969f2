#pragma once

#include "measure/sample.hpp"
#include "measure/timed_op.hpp"

namespace clserve {

// Checks and times tilings of one built-in on a device. Every call throws a Problem if the driver refuses
// the tiling or a result is wrong.
class Trials {
 public:
  // Makes ever larger samples, for as long as the default tiling is quick on them.
  Trials(const TimedOp& op, DType dtype, Session& session);

  // Runs a tiling on every sample, smallest first, and gives its least microseconds on the largest.
  // Nothing if it is so slow that going on would be useless or unsafe.
  std::optional<double> climb(const Tiling& tiling);

  // The median microseconds, on the largest sample, of a tiling that has climbed there.
  double time(const Tiling& tiling);

  // The checks that are too dear for every candidate. They also build the programs that jobs will use.
  void confirm(const Tiling& tiling);

  const Tiling& standard() const { return standard_; }

 private:
  struct Rung {
    std::vector<Sample> samples;  // of one count
    double standard_us = 0;

    std::uint64_t count() const { return samples.front().call.count(); }
  };

  double least_us(const Rung& rung, const Tiling& tiling);
  KernelProfile run(const Sample& sample, const Tiling& tiling, ExecuteOptions options);
  void confirm_variant(const TimedCall& call, const Tiling& tiling);

  Session& session_;
  Tiling standard_;
  std::vector<Rung> rungs_;
};

}  // namespace clserve
