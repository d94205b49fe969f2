#include "custom/binding/binding.hpp"

#include <algorithm>

#include "custom/sanitize/sanitize.hpp"
#include "formats/text/numerals.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

bool is_fixed(const Sizes& sizes, std::size_t dimensions, std::size_t axis) {
  return sizes.formulas.empty() ||
         (sizes.formulas.size() == dimensions && to_double(sizes.formulas[axis].text));
}

// PoCL would choose a work-group size for each length, and compile for each. This one suits all lengths.
Extent local_for_any_length(const LaunchSpec& spec, const Extent& global, const KernelInfo& kernel) {
  std::uint64_t room = std::clamp<std::uint64_t>(kernel.max_work_group_size, 1, 64);
  Extent local;
  for (std::size_t axis = 0; axis < global.size(); ++axis) {
    std::uint64_t size = room;
    if (is_fixed(spec.global, global.size(), axis)) {
      while (global[axis] % size != 0) --size;
    } else if (!spec.round_up) {
      size = 1;
    }
    local.push_back(size);
    room /= size;
  }
  return local;
}

}  // namespace

Binding::Binding(Built& from, const Sizes& local)
    : built(from),
      formulas(built.request, built.defines, passed_by_value(built.calls), built.session.budget()),
      binder_{built.session, formulas, built.operands, built.structs} {
  const bool has_steps = !built.request.steps.empty();
  if (!has_steps) local_for(built.calls.front(), local);
  for (const ArgumentSpec& argument : built.request.args.specs) {
    if (argument.role != Role::Local) formulas.shape_of(argument);  // now, while no loop's index is in scope
  }
  for (const Call& call : built.calls) {
    for (const Passing& passing : call.passings()) {
      if (!passing.is_buffer()) continue;
      if (!indices_.contains(&passing.spec)) {
        buffers.push_back(binder_.buffer(passing));
        indices_[&passing.spec] = buffers.size() - 1;
      }
      JobBuffer& buffer = buffers[indices_.at(&passing.spec)];
      binder_.check_suits(buffer, passing);
      const Parameter* parameter = passing.parameter;
      buffer.is_written |=
          has_steps &&
          !(parameter && (parameter->is_const || parameter->space == Parameter::Space::Constant));
    }
  }
}

Extent Binding::local_for(const Call& call, const Sizes& local) {
  if (local.is_given() || !built.request.steps.empty()) formulas.set_local({});
  Extent given = formulas.sizes(local, 1, 3);
  const Extent& known = given.empty() ? call.signature.kernel.required_local : given;
  if (!known.empty()) formulas.set_local(known);
  return given;
}

std::optional<Geometry> Binding::geometry(const Call& call, const Sizes& local) {
  const LaunchSpec& spec = *call.spec;
  const bool is_step = !built.request.steps.empty();
  Geometry wanted{.local = local_for(call, local)};
  wanted.global = formulas.sizes(spec.global, is_step ? 0 : 1, 3);
  if (wanted.global.empty() &&
      (spec.global.is_given() || std::ranges::any_of(call.passings(), &Passing::is_buffer))) {
    throw invalid(spec.prefix + "global",
                  "A kernel that takes a buffer needs `global`: how many work-items to launch, as a number "
                  "or a list of up to three.");
  }
  if (wanted.global.empty()) wanted.global = {1};
  if (count_of(wanted.global) == 0) return std::nullopt;
  wanted.offset = formulas.sizes(spec.offset, 0, 3);
  const KernelInfo& kernel = call.signature.kernel;
  if (built.request.prepared && is_pocl_cpu(built.session.device()) && !spec.global.formulas.empty() &&
      wanted.local.empty() && kernel.required_local.empty()) {
    wanted.local = local_for_any_length(spec, wanted.global, kernel);
    has_narrowed_groups |= count_of(wanted.local) == 1;
  }
  try {
    return fit_to_kernel(std::move(wanted), spec.round_up, kernel, built.session.device());
  } catch (Problem& problem) {
    problem.field.insert(0, spec.prefix);
    throw;
  }
}

Launch Binding::launch(const Call& call, const Geometry& geometry) {
  Launch launch{.kernel = call.signature.driver_name,
                .global = geometry.global,
                .local = geometry.local,
                .offset = geometry.offset,
                .step = call.step};
  if (built.request.sanitize && launch.local.empty())
    launch.local = local_for_sanitizer(launch.global, built.session.device());
  LocalMemory local_memory(call.signature.kernel, built.session.device());
  for (const Passing& passing : call.passings()) {
    Argument& argument = launch.arguments.emplace_back(NullArgument{});
    if (passing.is_buffer()) argument = BufferArgument{indices_.at(&passing.spec)};
    if (passing.role == Role::Value) argument = binder_.value(passing);
    if (passing.role == Role::Sampler) argument = passing.spec.sampler;
    if (passing.role != Role::Local) continue;
    const auto [local, alignment] = binder_.local(passing);
    local_memory.add(passing.spec.field, local.bytes, alignment);
    argument = local;
  }
  return launch;
}

std::uint32_t Binding::buffer_for(const ArgumentSpec& argument, std::optional<DType> dtype) {
  if (indices_.contains(&argument)) return indices_.at(&argument);
  if (!formulas.is_buffer(argument)) {
    throw invalid("", str::format(R"({} is no buffer. Make it an array, {{"scratch": N}} or {{"out": N}}.)",
                                  str::quote(argument.name)));
  }
  if (!argument.records.empty())
    throw invalid(argument.field, str::format("No kernel takes `{}`, so nothing says which struct it holds.",
                                              argument.field));
  if (given_dtype(argument)) dtype = given_dtype(argument);
  if (!dtype && argument.data) dtype = natural_dtype(*argument.data);
  if (!dtype)
    throw invalid(argument.field,
                  str::format("`{}` needs a `dtype`, since no kernel takes it.", argument.field));
  buffers.push_back(binder_.buffer(argument, *dtype));
  return indices_[&argument] = buffers.size() - 1;
}

Tensor Binding::add_expression(Graph& graph, const Formula& expression, const ContentOf& content_of) {
  const Builder builder{graph, built.session.budget()};
  const Value value = formulas.expression(expression, builder, [&](const ArgumentSpec& array) {
    return graph.given(content_of(buffer_for(array)));
  });
  try {
    return as_tensor(value, builder);
  } catch (Problem& problem) {
    problem.field = expression.field;
    throw located(problem, expression.text, 0);
  }
}

}  // namespace clserve::user_kernel
