// An op that calls one function, on arrays of one dtype.
#include <algorithm>

#include "graph/expression.hpp"
#include "ops/requests/requests.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

using Specs = std::vector<const ArraySpec*>;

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
  const auto is_number = [](const ArraySpec* spec) { return shape_as_sent(*spec).empty(); };
  const auto is_list = [&](const ArraySpec* spec) {
    return !is_number(spec) && natural_dtype(*spec) != DType::Float32;
  };
  if (std::ranges::none_of(specs, is_list) && !std::ranges::all_of(specs, is_number)) return DType::Float32;
  const auto has_fractions = [](const ArraySpec* spec) { return natural_dtype(*spec) == DType::Float64; };
  return std::ranges::any_of(specs, has_fractions) ? DType::Float64 : DType::Int64;
}

DType dtype_for(const Request& request, const Specs& specs) {
  const auto given = request.dtype ? request.dtype : common_own_dtype(specs);
  return given ? *given : written_dtype(specs);
}

void check_shapes(const Specs& specs) {
  const Shape a = shape_as_sent(*specs.front());
  const Shape b = shape_as_sent(*specs.back());
  if (a == b || a.empty() || b.empty()) return;
  throw invalid(
      "b",
      str::format(
          "a has shape {} and b has shape {}. Give both the same shape, or make one of them a single number.",
          to_string(a), to_string(b)));
}

}  // namespace

// A stored array is converted as it is read, unless some value might not fit: its copy on the device then
// serves.
Tensor add_input(Computation& computation, const NamedArray& array, DType dtype, const Request& request,
                 const DeviceFacts& device, Budget& budget) {
  const ArraySpec& spec = array.spec;
  const DType held = spec.stored ? std::get<Array>(spec.content).dtype : dtype;
  const bool on_device = spec.dtype.value_or(dtype) == dtype && always_fits(held, dtype) &&
                         supports(device, held) && !request.verify;
  ArraySpec as_held = spec;
  if (on_device && spec.stored) as_held.dtype = held;
  const Tensor given = computation.graph.given(bind_operand(as_held, on_device ? held : dtype, budget));
  computation.inputs.push_back({array.name, dtype, given.shape, spec.text, columns_of(spec).uncounted()});
  return computation.graph.cast(given, {dtype});
}

Computation computation_of_call(const Op& op, const Request& request, const DeviceFacts& device,
                                Budget& budget) {
  Specs specs;
  for (const NamedArray& array : request.arrays) specs.push_back(&array.spec);
  const DType dtype = dtype_for(request, specs);
  if (!op.function->reducer) check_shapes(specs);

  Computation computation{Graph(device)};
  Scope scope;
  std::vector<std::string> arguments;
  for (const NamedArray& array : request.arrays) {
    scope[array.name] = {add_input(computation, array, dtype, request, device, budget)};
    arguments.push_back(array.name);
  }
  for (const auto& [name, value] : request.parameters) arguments.push_back(str::format("{}={}", name, value));
  const Builder builder{computation.graph, budget};
  const Value result =
      evaluate_built_in(str::format("{}({})", op.function->name, str::join(arguments)), scope, builder);
  computation.want("result", as_tensor(result, builder), request.store);
  return computation;
}

}  // namespace clserve
