// Test data that exposes a kernel's errors, with the right answer.
#pragma once

#include "measure/timed_op.hpp"

namespace clserve {

struct SampleLayout {
  // Where the highest and the lowest value lie.
  enum class Extremes { FirstAndLast, LastAndFirst, Inside, InsideTwice };
  std::uint64_t count = 0;  // at least 1
  Extremes extremes = Extremes::Inside;
  bool wide = false;  // the extremes dwarf the rest, which sends an exact sum down its slow path
};

// No element is small beside the sum of all, so losing any one changes even a rounded sum.
BlockPtr test_values(DType dtype, const SampleLayout& layout, std::uint64_t seed, Budget& budget);

// A call whose operands stay on the device once they are there.
struct Sample {
  Sample(const TimedOp& op, DType dtype, const SampleLayout& layout, Session& session);

  // Throws internal unless `result` is the host's, bit for bit.
  void check(const Array& result) const;

  TimedCall call;
  BlockPtr expected;
};

Problem wrong_result(std::string_view op, DType dtype, std::uint64_t count);

}  // namespace clserve
