#include "custom/binding/binding.hpp"

#include <algorithm>

#include "custom/sanitize/sanitize.hpp"
#include "formats/text/numerals.hpp"
#include "ops/requests/conditions.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

std::set<const ArgumentSpec*> passed_by_value(const std::vector<Call>& calls) {
  std::set<const ArgumentSpec*> values;
  for (const Call& call : calls) {
    for (const auto& [spec, role] : call.arguments) {
      if (role == Role::Value) values.insert(spec);
    }
  }
  return values;
}

bool is_fixed(const Sizes& sizes, std::size_t dimensions, std::size_t axis) {
  return sizes.formulas.empty() ||
         (sizes.formulas.size() == dimensions && to_double(sizes.formulas[axis].text));
}

// PoCL would choose a work-group size for each length, and compile for each. This one suits all lengths.
Extent steady_local(const LaunchSpec& spec, const Extent& global, const KernelInfo& kernel) {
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

Built::Built(Session& job_session, const KernelRequest& job, const Source& joined, std::vector<Define> chosen)
    : session(job_session),
      request(job),
      source(joined),
      defines(std::move(chosen)),
      known(request.prepared ? request.prepared->analysis_for(session.device()) : nullptr),
      shared(known ? known->compiled
                   : std::make_shared<const Compiled>(compile(session, source, request.options, defines))),
      calls(match_calls(request, compiled,
                        [&](const std::vector<const KernelInfo*>& kernels) {
                          return known ? known->signatures
                                       : signatures_of(kernels, compiled.program, session);
                        })),
      structs(known ? known->structs : Structs(calls, compiled.program, session)),
      operands(session.budget()) {
  if (!request.prepared || known) return;
  Analysis analysis{shared, {}, structs};
  for (const Call& call : calls) analysis.signatures.push_back(call.signature);
  request.prepared->keep(session.device(), std::move(analysis));
}

Computation Built::plan_requirement(const Formula& condition) {
  Budget& budget = session.budget();
  Computation computation{Graph(session.device())};
  Formulas formulas(request, defines, passed_by_value(calls), budget);
  const Value value =
      formulas.expression(condition, {computation.graph, budget}, [&](const ArgumentSpec& array) {
        if (!array.records.empty()) throw invalid("", "A condition cannot read structs.");
        const JobBuffer blank{&array, given_dtype(array).value_or(DType::Float32), formulas.shape_of(array)};
        return computation.graph.given(
            array.data ? operands.of(*array.data, given_dtype(array).value_or(natural_dtype(*array.data)))
                       : start_of(blank, false, budget));
      });
  want_condition(computation, value, condition, budget);
  return computation;
}

Binding::Binding(Built& from, const Sizes& local)
    : built(from),
      formulas(built.request, built.defines, passed_by_value(built.calls), built.session.budget()),
      binder_{built.session, formulas, built.operands, built.structs} {
  const bool has_steps = !built.request.steps.empty();
  if (!has_steps) local_for(built.calls.front(), local);
  for (const ArgumentSpec& argument : built.request.args.specs) {
    if (argument.role != Role::Local) formulas.shape_of(argument);  // while no loop's index can have a say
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
    wanted.local = steady_local(spec, wanted.global, kernel);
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
