#pragma once

#include <span>
#include <vector>

#include "ops/execute.hpp"

namespace clserve {

// An op that is one plain pass, which `tune` and `benchmark` measure.
struct TimedOp {
  std::string_view name;
  const Reducer* reducer = nullptr;  // none for vector_add

  std::size_t arity() const { return reducer ? 1 : 2; }
  // The op that stands for all which share its kernel.
  std::string_view kernel_of() const { return reducer ? reducer->kernel_of : name; }
};

extern const TimedOp vector_add_op, sum_op, mean_op, min_op, max_op, argmin_op, argmax_op;
std::span<const TimedOp* const> timed_ops();

struct TimedCall {
  const TimedOp* op = nullptr;
  std::vector<Operand> operands;  // of one dtype
  bool exact = true;

  DType dtype() const { return operands.front().dtype; }
  std::uint64_t count() const { return operands.front().count(); }
  // Throws invalid if the device cannot do it.
  Pass pass(const DeviceFacts& device) const;
};

inline Execution execute(const TimedCall& call, const Tiling& tiling, const ExecuteOptions& options,
                         Session& session) {
  return execute(call.pass(session.device()), tiling, options, session);
}

}  // namespace clserve
