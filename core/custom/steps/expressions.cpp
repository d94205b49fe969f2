#include "custom/steps/expressions.hpp"

#include "ops/requests/conditions.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

void want_only(Computation& computation, const Tensor& value, const Formula& expression) {
  try {
    computation.want("result", value, "");
  } catch (Problem& problem) {
    problem.field = expression.field;
    throw located(problem, expression.text, 0);
  }
}

}  // namespace

Computation plan_assignment(Binding& binding, const Formula& expression, const JobBuffer& target,
                            const Binding::ContentOf& content_of) {
  Computation computation{Graph(binding.built.session.device())};
  Tensor value = binding.add_expression(computation.graph, expression, content_of);
  if (count_of(value.shape) != count_of(target.shape)) {
    throw invalid(expression.field,
                  str::format("`{}` gives the shape {}, but {} has {}. They must have as many elements.",
                              expression.field, clserve::to_string(value.shape),
                              str::quote(target.spec->name), clserve::to_string(target.shape)));
  }
  // Otherwise the host converts, and can name a value that does not fit.
  if (always_fits(computation.graph.type(value).dtype, target.dtype))
    value = computation.graph.cast(value, {target.dtype});
  want_only(computation, value, expression);
  return computation;
}

Computation plan_condition(Binding& binding, const Formula& expression,
                           const Binding::ContentOf& content_of) {
  Computation computation{Graph(binding.built.session.device())};
  const Tensor value = binding.add_expression(computation.graph, expression, content_of);
  want_condition(computation, {value}, expression, binding.built.session.budget());
  return computation;
}

DType dtype_of(Binding& binding, const Formula& expression) {
  Graph graph(binding.built.session.device());
  return graph.type(binding.add_expression(graph, expression, only_types(binding))).dtype;
}

Binding::ContentOf only_types(const Binding& binding) {
  return [&binding](std::uint32_t index) {
    const JobBuffer& buffer = binding.buffers[index];
    if (buffer.image)
      throw invalid("",
                    str::format("{} is an image, which only kernels can read. Copy it to a buffer with one.",
                                str::quote(buffer.spec->name)));
    return Operand{buffer.spec->field, buffer.dtype, buffer.shape, Resident{index}};
  };
}

}  // namespace clserve::user_kernel
