#include "ops/op_table.hpp"

#include <algorithm>

namespace clserve {
namespace {

using Fields = std::vector<std::string>;

Fields joined(Fields first, const Fields& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Fields of_any_job(const Fields& own) {
  return joined(joined({"op"}, own), {"device", "timeout", "label", "ordered", "strict"});
}

Fields of_built_in(const Fields& own) {
  return of_any_job(
      joined(own, {"dtype", "local", "verify", "repeat", "rebuild", "store", "keep", "inline"}));
}

Op op_of(const Function& function) {
  Op op{.name = std::string(function.name), .summary = std::string(function.summary), .function = &function};
  for (const Function::Parameter& parameter : function.parameter_list())
    (parameter.name == "a" || parameter.name == "b" ? op.arrays : op.parameters).push_back(parameter.name);
  op.fields = of_built_in(joined(op.arrays, op.parameters));
  return op;
}

std::vector<Op> all_ops() {
  std::vector<Op> all{{"vector_add",
                       Op::Kind::Function,
                       "The sum of each pair of two arrays, or of an array and a number",
                       of_built_in({"a", "b"}),
                       function_named("add"),
                       {"a", "b"}}};
  for (const auto& function : functions()) {
    if (function.reducer) all.push_back(op_of(function));
  }
  all.insert(
      all.end(),
      {
          {"eval", Op::Kind::Eval, "NumPy expressions, fused into as few passes as they allow",
           of_built_in({"expr", "args"})},
          {"kernel", Op::Kind::Kernel, "Your own OpenCL C",
           of_any_job({"source",   "headers", "kernel", "options",   "global", "local", "offset",
                       "round_up", "args",    "steps",  "reference", "sweep",  "flops", "build_only",
                       "sanitize", "seconds", "repeat", "rebuild",   "store",  "keep",  "inline"})},
          {"tune", Op::Kind::Tune, "Fits the built-in kernels to the device",
           of_any_job({"dtype", "seconds"})},
          {"benchmark", Op::Kind::Benchmark, "Measures the device, and from what size it beats the CPU",
           of_any_job({"max_n", "seconds"})},
      });
  return all;
}

}  // namespace

bool Op::takes(std::string_view field) const { return std::ranges::count(fields, field) > 0; }

std::span<const Op> ops() {
  static const std::vector<Op> table = all_ops();
  return table;
}

const Op* op_named(std::string_view name) {
  const auto found = std::ranges::find(ops(), name, &Op::name);
  return found == ops().end() ? nullptr : &*found;
}

}  // namespace clserve
