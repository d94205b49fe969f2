#pragma once

#include "ops/measure/sample.hpp"

namespace clserve {

// Checks and times shapes of one built-in on a device. Every call throws a Problem if the driver refuses
// the shape or a result is wrong.
class Trials {
 public:
  // Makes ever larger samples, for as long as the default shape is quick on them.
  Trials(const BuiltIn& op, DType dtype, Session& session);

  // Runs a shape on every sample, smallest first, and gives its least microseconds on the largest.
  // Nothing if it is so slow that going on would be useless or unsafe.
  std::optional<double> climb(const KernelShape& shape);

  // The median microseconds, on the largest sample, of a shape that has climbed there.
  double time(const KernelShape& shape);

  // The checks that are too dear for every candidate. They also build the programs that jobs will use.
  void confirm(const KernelShape& shape);

  const KernelShape& standard() const { return standard_; }

 private:
  struct Rung {
    std::vector<Sample> samples;  // of one count
    double standard_us = 0;

    std::uint64_t count() const { return samples.front().call.count(); }
  };

  double least_us(const Rung& rung, const KernelShape& shape);
  KernelProfile run(const Sample& sample, const KernelShape& shape, ExecuteOptions options);
  void confirm_variant(const BuiltInCall& call, const KernelShape& shape);

  Session& session_;
  KernelShape standard_;
  std::vector<Rung> rungs_;
};

}  // namespace clserve
