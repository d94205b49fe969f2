#include "ops/built_in.hpp"
#include "ops/host_loops.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

KernelPlan plan_add(const BuiltInCall& call, const DeviceFacts& /*device*/) {
  return {.name = "vector_add",
          .files = {"vector_add.cl"},
          .defines = str::format(" -DB_IS_NUMBER={:d}", call.has_lone_number())};
}

template <class T>
T add_elements(T left, T right) {
  if constexpr (std::is_same_v<T, Half>) {
    return to_half(double{to_float(left)} + to_float(right));
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::uint64_t>(left) + static_cast<std::uint64_t>(right));
  } else {
    return left + right;
  }
}

void reference_add(const HostCall& call) {
  visit_dtype(call.dtype(), [&]<class T>(T) {
    const auto a = call.operands[0].block->as<T>();
    const auto b = call.operands[1].block->as<T>();
    const auto c = call.result->as<T>();
    for (std::size_t i = 0; i < c.size(); ++i) c[i] = add_elements(a[i], b[b.size() == 1 ? 0 : i]);
  });
}

}  // namespace

const BuiltIn vector_add_op{
    .name = "vector_add",
    .arity = 2,
    .takes_empty = true,
    .result_dtype = [](DType dtype) { return dtype; },
    .plan = plan_add,
    .gpu_shape = [](DType) { return KernelShape{.local = 256, .loads_per_step = 1, .groups_per_unit = 0}; },
    .reference = reference_add,
    .host_loop = add_on_host,
};

}  // namespace clserve
