#include "ops/ops.hpp"

#include "ops/bind_built_in.hpp"
#include "ops/kernel/kernel.hpp"
#include "ops/measure/benchmark.hpp"
#include "ops/measure/tune.hpp"
#include "system/str.hpp"

namespace clserve {

Task bind(Request request, const DeviceFacts& device, Budget& budget) {
  if (const BuiltIn* op = built_in_named(request.op)) return bind_built_in(*op, request, device, budget);
  if (request.op == "kernel") return bind_kernel(std::move(request), device, budget);
  if (request.op == "tune") return bind_tune(request, device);
  if (request.op == "benchmark") return bind_benchmark(request);
  throw invalid("op", str::format("There is no op {}.", str::quote(request.op)));
}

std::vector<DType> supported_dtypes(const DeviceFacts& device) {
  std::vector<DType> dtypes;
  for (const DTypeFacts& facts : dtype_table) {
    if (facts.size < 8 || device.int64) dtypes.push_back(facts.dtype);
  }
  return dtypes;
}

}  // namespace clserve
