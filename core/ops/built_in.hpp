// What a built-in op consists of. All of it is pure: execute.hpp brings it to a device.
#pragma once

#include <span>
#include <string_view>

#include "model/reports.hpp"
#include "ops/operand.hpp"

namespace clserve {

struct BuiltIn;

// One use of a built-in.
struct BuiltInCall {
  const BuiltIn* op = nullptr;
  // Of one dtype. A second one has the first one's shape, or is a lone number.
  std::vector<Operand> operands;
  bool exact = true;

  DType dtype() const { return operands.front().dtype; }
  std::uint64_t count() const { return operands.front().count(); }
  bool has_lone_number() const { return operands.back().shape != operands.front().shape; }
};

// The kernel that does a call on some device. Its parameters are the operands, their length, any flip, the
// output, and for a reduction local memory.
struct KernelPlan {
  std::string name = "reduce";
  std::vector<std::string_view> files;  // of kernels/, after dtype.cl and walk.cl
  std::string defines;                  // each with a space before it
  std::optional<std::uint64_t> flip;    // see kernels/reduce.cl
  std::uint64_t partial_bytes = 0;      // that each group of a reduction writes
  std::uint64_t local_bytes_per_worker = 0;
  std::uint64_t most_per_group = most_elements_per_launch;  // on average; twice as many must do no harm
  bool can_merge = false;  // the program has a kernel `merge`, which makes fewer partials of many
};

// What the groups of a reduction wrote for the elements from `first` on.
struct Partials {
  std::uint64_t first = 0;
  BlockPtr block;
};

// A call with its operands on the host, and room for its result.
struct HostCall {
  std::vector<Array> operands;
  std::shared_ptr<Block> result;

  DType dtype() const { return operands.front().dtype; }
  // The result of a reduction, from the low end of `bits`.
  void set_result(std::uint64_t bits) const;
};

struct BuiltIn {
  std::string_view name;
  std::size_t arity = 1;
  bool takes_empty = false;

  DType (*result_dtype)(DType dtype) = nullptr;
  // Throws invalid if the device cannot do it.
  KernelPlan (*plan)(const BuiltInCall& call, const DeviceFacts& device) = nullptr;
  // The shape that suits most GPUs.
  KernelShape (*gpu_shape)(DType dtype) = nullptr;
  // The bits of a reduction's result. An elementwise op has none.
  std::uint64_t (*finish)(const BuiltInCall& call, const DeviceFacts& device,
                          std::span<const Partials>) = nullptr;
  // The right result, by the plainest means.
  void (*reference)(const HostCall& call) = nullptr;
  // The same work as fast as one thread does it; a float sum is inexact.
  void (*host_loop)(const HostCall& call) = nullptr;

  bool reduces() const { return finish != nullptr; }
};

extern const BuiltIn vector_add_op, sum_op, mean_op, min_op, max_op, argmin_op, argmax_op;

std::span<const BuiltIn* const> built_ins();
// Null if there is none.
const BuiltIn* built_in_named(std::string_view name);

}  // namespace clserve
