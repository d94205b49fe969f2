#include "measure/timed_op.hpp"

#include <array>

#include "graph/expression.hpp"
#include "system/str.hpp"

namespace clserve {

const TimedOp vector_add_op{"vector_add"};
const TimedOp sum_op{"sum", &sum_reducer};
const TimedOp mean_op{"mean", &mean_reducer};
const TimedOp min_op{"min", &min_reducer};
const TimedOp max_op{"max", &max_reducer};
const TimedOp argmin_op{"argmin", &argmin_reducer};
const TimedOp argmax_op{"argmax", &argmax_reducer};

std::span<const TimedOp* const> timed_ops() {
  static constexpr std::array table{&vector_add_op, &sum_op,    &mean_op,  &min_op,
                                    &max_op,        &argmin_op, &argmax_op};
  return table;
}

Pass TimedCall::pass(const DeviceFacts& device) const {
  Graph graph(device);
  Budget unlimited;
  const Builder builder{graph, unlimited};
  Scope scope;
  for (const Operand& operand : operands)
    scope.emplace(scope.empty() ? "a" : "b", Value{graph.given(operand)});
  const std::string text =
      op->reducer ? str::format("{}(a{})", op->name, exact ? "" : ", exact=False") : "a + b";
  const Tensor result = as_tensor(evaluate_built_in(text, scope, builder), builder);
  return pass_of(graph, graph.pass_for(result), [&](NodeId array) { return graph.array(graph[array]); });
}

}  // namespace clserve
