#include "jobs/running/bind.hpp"

#include "custom/kernel.hpp"
#include "functions/inputs.hpp"
#include "functions/trial.hpp"
#include "measure/benchmark.hpp"
#include "measure/tune.hpp"
#include "ops/built_in.hpp"

namespace clserve {

Task bind(Request request, const DeviceFacts& device, Budget& budget) {
  if (request.is_trial) return bind_trial(std::move(request));
  if (request.contract) fit_to_contract(request, budget);
  const Op& op = *op_named(request.op);
  switch (op.kind) {
    case Op::Kind::Kernel: return bind_kernel(std::move(request), device, budget);
    case Op::Kind::Tune: return bind_tune(request, device);
    case Op::Kind::Benchmark: return bind_benchmark(request);
    case Op::Kind::Function:
    case Op::Kind::Eval: break;
  }
  return bind_built_in(op, request, device, budget);
}

}  // namespace clserve
