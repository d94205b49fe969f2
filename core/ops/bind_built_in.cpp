#include "ops/bind_built_in.hpp"

#include <algorithm>

#include "ops/ops.hpp"
#include "ops/planning.hpp"
#include "ops/sources.hpp"
#include "ops/verify.hpp"
#include "system/overloaded.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

using Specs = std::vector<const ArraySpec*>;

Specs specs_of(const BuiltIn& op, const Request& request) {
  const auto required = [&](const std::optional<ArraySpec>& spec, std::string_view field) {
    if (!spec) throw invalid(field, str::format("{} needs the array {}, such as [1, 2, 3].", op.name, field));
    return &*spec;
  };
  Specs specs{required(request.a, "a")};
  if (op.arity == 2) specs.push_back(required(request.b, "b"));
  return specs;
}

Shape shape_given(const ArraySpec& spec) {
  return std::visit(Overloaded{[](const Generator& generator) { return Shape{generator.n}; },
                               [](const auto& values) { return values.shape; }},
                    spec.content);
}

std::optional<DType> common_own_dtype(const Specs& specs) {
  const auto first = own_dtype(*specs.front());
  const auto last = own_dtype(*specs.back());
  if (first && last && first != last) {
    throw invalid("dtype",
                  str::format("a is {} and b is {}. Set dtype to the one that both should be converted to.",
                              name_of(*first), name_of(*last)));
  }
  return first ? first : last;
}

// A lone number has a say only beside other written numbers: [1, 2] + 0.5 is float64.
DType written_dtype(const Specs& specs) {
  const auto is_number = [](const ArraySpec* spec) { return shape_given(*spec).empty(); };
  const auto is_list = [&](const ArraySpec* spec) {
    return !is_number(spec) && natural_dtype(*spec) != DType::Float32;
  };
  if (std::ranges::none_of(specs, is_list) && !std::ranges::all_of(specs, is_number)) return DType::Float32;
  const auto has_fractions = [](const ArraySpec* spec) { return natural_dtype(*spec) == DType::Float64; };
  return std::ranges::any_of(specs, has_fractions) ? DType::Float64 : DType::Int64;
}

DType dtype_for(const Request& request, const Specs& specs, const DeviceFacts& device) {
  const auto given = request.dtype ? request.dtype : common_own_dtype(specs);
  const DType dtype = given ? *given : written_dtype(specs);
  if (std::ranges::count(supported_dtypes(device), dtype) == 0) {
    throw invalid("dtype",
                  str::format("{} has no 64-bit integers, so it cannot compute in {}. Set dtype to one of "
                              "32 bits or fewer, such as {}.",
                              device.name, name_of(dtype), is_float(dtype) ? "float32" : "int32"));
  }
  return dtype;
}

void check_shapes(const BuiltIn& op, const Specs& specs) {
  const Shape a = shape_given(*specs.front());
  const Shape b = shape_given(*specs.back());
  if (a != b && !a.empty() && !b.empty()) {
    throw invalid("b",
                  str::format("a has shape {} and b has shape {}. Give both the same shape, or make one of "
                              "them a single number.",
                              to_string(a), to_string(b)));
  }
  if (count_of(a) == 0 && !op.takes_empty) {
    throw invalid("a", str::format("a is empty, so it has no {}. Give it at least one element.", op.name));
  }
}

std::optional<std::uint64_t> local_for(const Request& request, const DeviceFacts& device) {
  if (request.local.empty()) return std::nullopt;
  if (request.local.size() > 1)
    throw invalid("local", "A built-in has one dimension, so local must be one number.");
  const std::uint64_t local = request.local.front();
  if (local < 1 || local > largest_local(device)) {
    throw invalid("local",
                  str::format("local is {}, but {} takes work-groups of 1 to {}. Choose a size in that "
                              "range, or leave local out.",
                              local, device.name, largest_local(device)));
  }
  return local;
}

std::uint64_t generated_bytes(const BuiltInCall& call) {
  std::uint64_t bytes = 0;
  for (const Operand& operand : call.operands) {
    if (std::holds_alternative<Sequence>(operand.content)) bytes += bytes_of(operand.dtype, operand.shape);
  }
  return bytes;
}

}  // namespace

Task bind_built_in(const BuiltIn& op, const Request& request, const DeviceFacts& device, Budget& budget) {
  const Specs specs = specs_of(op, request);
  const DType dtype = dtype_for(request, specs, device);
  const auto local = local_for(request, device);
  check_shapes(op, specs);

  Task task;
  BuiltInCall call{.op = &op, .exact = request.exact};
  for (const ArraySpec* spec : specs) {
    const Operand& operand = call.operands.emplace_back(bind_operand(*spec, dtype, budget));
    task.inputs.push_back({operand.field, dtype, operand.shape, spec->text});
  }
  // Adding commutes, so a lone number can always come second.
  if (call.has_lone_number() && call.operands.front().shape.empty()) std::ranges::reverse(call.operands);
  op.plan(call, device);  // refuses what the device cannot do

  const bool keep = request.keep || op.reduces() || !request.store.empty();
  const ExecuteOptions options{request.repeat.value_or(0), keep || request.verify, true};
  task.run = [call = std::move(call), local, options, keep, store = request.store,
              with_verify = request.verify](Session& session) {
    if (with_verify)
      session.budget().check_room(generated_bytes(call));  // or it is refused only after the run
    KernelShape shape = usual_shape(*call.op, call.dtype(), session);
    Execution execution;
    const auto run = [&](const KernelShape& chosen) { execution = execute(call, chosen, options, session); };
    if (local) {
      shape = with_local(shape, *local);
      run(shape);
    } else {
      shape = halving_if_refused(shape, run);
    }

    Outcome outcome{.profile = execution.profile};
    if (with_verify) outcome.verification = verify(call, shape, execution, session);
    if (!keep) execution.result.block = nullptr;
    outcome.outputs.push_back({"result", std::move(execution.result), store});
    return outcome;
  };
  return task;
}

}  // namespace clserve
