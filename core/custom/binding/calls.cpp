#include "custom/binding/calls.hpp"

#include <algorithm>

#include "graph/tokens.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

using Space = Parameter::Space;
using Kind = ParameterType::Kind;

std::string_view advice_for(const Parameter& parameter, const ParameterType& type) {
  if (type.kind == Kind::Sampler) return R"(a sampler, such as {"sampler": {"filter": "linear"}})";
  if (type.kind == Kind::Image)
    return R"(an array of the shape [H, W] or [H, W, channels], or {"out": [H, W, 4]})";
  if (parameter.space == Space::Local) return R"({"local": N})";
  if (type.kind == Kind::Struct) {
    return parameter.space == Space::Private
               ? R"(a struct, {"fields": {"name": 1}})"
               : R"(a struct, {"fields": {"name": 1}}, a list of them, or {"out": N})";
  }
  if (parameter.space == Space::Private) return "a number, or a list for a vector type";
  return parameter.space == Space::Global ? R"(an array, {"out": N} or {"inout": ARRAY})"
                                          : "an array, which the kernel only reads";
}

bool is_lone_number(const ArgumentSpec& spec) {
  const auto* numerals = spec.data ? std::get_if<Numerals>(&spec.data->content) : nullptr;
  return numerals && numerals->shape.empty();
}

bool fits(const Passing& passing, Space space, bool in_steps) {
  const Role role = passing.role;
  if (passing.type.kind == Kind::Sampler || role == Role::Sampler)
    return passing.type.kind == Kind::Sampler && role == Role::Sampler;
  if (!passing.spec.records.empty() && passing.type.kind != Kind::Struct) return false;
  if (passing.type.kind == Kind::Image) return passing.is_buffer();
  if (role == Role::Value) return space == Space::Private;
  if (role == Role::Local) return space == Space::Local;
  return space == Space::Global || (space == Space::Constant && (in_steps || !passing.spec.is_output()));
}

class Matcher {
 public:
  Matcher(const KernelRequest& request, Call& call, const std::vector<std::string>& indices)
      : job_(request),
        call_(call),
        kernel_(call.signature.kernel),
        in_steps_(!request.steps.empty()),
        own_(in_steps_ ? call.spec->args : request.args),
        field_(call.spec->prefix + "args"),
        indices_(indices) {}

  void match() {
    own_.positional ? check_count() : check_names();
    for (std::size_t position = 0; position < kernel_.parameter_count; ++position) {
      const Parameter* parameter = kernel_.parameters ? &kernel_.parameters->at(position) : nullptr;
      call_.arguments.emplace_back(find(position, parameter), Role::Data);
    }
    for (std::size_t position = 0; position < kernel_.parameter_count; ++position)
      call_.arguments[position].second = role_at(position);
  }

 private:
  void check_count() const {
    if (own_.specs.size() == kernel_.parameter_count) return;
    throw argument_problem(
        kernel_, field_,
        str::format("`{}` must list one entry for each parameter, {} in all, but it has {}.", field_,
                    kernel_.parameter_count, own_.specs.size()));
  }

  void check_names() const {
    if (!kernel_.parameters && kernel_.parameter_count > 0) {
      throw argument_problem(
          kernel_, field_,
          str::format(
              "This driver does not report parameters' names. Send `{}` as a list in their order, each with "
              "its dtype: {}.",
              field_,
              in_steps_
                  ? R"(["x","y",{"value":2,"dtype":"uint32"}])"
                  : R"([{"in":[1,2],"dtype":"float32"},{"out":2,"dtype":"float32"},{"value":2,"dtype":"uint32"}])"));
    }
    std::vector<std::string> names;
    for (const Parameter& parameter : kernel_.parameters.value_or(std::vector<Parameter>()))
      names.push_back(parameter.name);
    for (const ArgumentSpec& spec : own_.specs) {
      const bool serves_formulas = !in_steps_ && !spec.is_output() && job_.names.contains(spec.name);
      if (serves_formulas || std::ranges::count(names, spec.name) > 0) continue;
      const std::string advice =
          names.empty() ? " Leave it out." : str::suggestion(str::nearest(spec.name, names));
      throw argument_problem(kernel_, spec.field,
                             str::format("There is no parameter {}.{}", str::quote(spec.name), advice));
    }
  }

  const ArgumentSpec* find(std::size_t position, const Parameter* parameter) {
    if (own_.positional) return resolved(own_.specs[position], parameter);
    const std::string& name = parameter->name;
    if (const ArgumentSpec* own = find_argument(own_, name)) return resolved(*own, parameter);
    const std::string field = field_ + "." + name;
    const ArgumentSpec* same = find_argument(job_.args, name);
    if (std::ranges::count(indices_, name) > 0 || (!same && job_.lengths.contains(name)))
      return &call_.implicit.emplace_back(
          ArgumentSpec{.name = name, .field = field, .formulas = {{field, name}}});
    if (same) return same;
    const std::string_view advice = advice_for(*parameter, call_.signature.types[position]);
    throw argument_problem(kernel_, field,
                           in_steps_ ? str::format("The parameter {} has no argument. Add `args.{}` to the "
                                                   "job, as {}, or name another of its arguments in `{}`.",
                                                   str::quote(name), name, advice, field)
                                     : str::format("`{}` is missing: give {}.", field, advice));
  }

  // A step's argument may be only the name of one of the job's.
  const ArgumentSpec* resolved(const ArgumentSpec& own, const Parameter* parameter) const {
    const bool takes_pointer = parameter && parameter->space != Space::Private;
    if (!in_steps_ || own.role != Role::Data || (own.dtype && !takes_pointer)) return &own;
    if (own.is_list || own.formulas.empty()) {
      if (!takes_pointer || parameter->space == Space::Local) return &own;
      throw argument_problem(
          kernel_, own.field,
          str::format(
              "A step has no buffers of its own. Put `{}` among the job's `args`, and give its name here.",
              own.field));
    }
    const std::string& text = own.formulas.front().text;
    const ArgumentSpec* named = find_argument(job_.args, text);
    if (named || !takes_pointer) return named ? named : &own;
    const std::vector<std::string> names = argument_names(job_.args);
    throw argument_problem(kernel_, own.field,
                           str::format("`{}` must name one of the job's `args`, and {} is none.{}", own.field,
                                       str::quote(text), str::suggestion(str::nearest(text, names))));
  }

  Role role_at(std::size_t position) const {
    Passing passing = call_.passing(position);
    const ArgumentSpec& spec = passing.spec;
    const Parameter* parameter = passing.parameter;
    if (passing.type.kind == Kind::Image && passing.type.name != "image2d_t")
      throw passing.refusal(
          str::format("is an {}, and the only image that can be passed is image2d_t.", passing.type.name));
    const bool takes_value =
        parameter && parameter->space == Space::Private && passing.type.kind != Kind::Image;
    const bool is_value = is_lone_number(spec) || !spec.formulas.empty();
    passing.role = spec.role != Role::Data ? spec.role : takes_value || is_value ? Role::Value : Role::In;
    if (!parameter) {
      if (spec.records.empty()) return passing.role;
      throw passing.refusal(
          "has `fields`, but this driver does not report parameters' types. Send the struct's bytes "
          "instead.");
    }
    if (fits(passing, parameter->space, in_steps_)) return passing.role;
    const bool wants_array =
        !takes_value && parameter->space != Space::Local && passing.type.kind != Kind::Struct;
    if (wants_array && spec.as_array && !spec.formulas.empty()) throw Problem(*spec.as_array);
    throw passing.refusal(str::format(
        "must be {}{}.", advice_for(*parameter, passing.type),
        spec.name == parameter->name || own_.positional ? "" : ", for the parameter " + parameter->name));
  }

  const KernelRequest& job_;
  Call& call_;
  const KernelInfo& kernel_;
  const bool in_steps_;
  const ArgumentList& own_;
  const std::string field_;
  const std::vector<std::string>& indices_;
};

std::vector<Call> match_only_launch(const KernelRequest& request, const Compiled& compiled,
                                    const SignaturesOf& signatures_of) {
  const std::optional<LaunchSpec>& reference = request.reference;
  const KernelInfo* reference_kernel =
      reference ? &choose_kernel(compiled.info, reference->kernel, "reference") : nullptr;
  std::vector kernels{
      &choose_kernel(compiled.info, request.launch.kernel, "kernel", reference ? reference->kernel : "")};
  if (reference && reference_kernel == kernels[0]) {
    throw invalid(
        "reference",
        str::format("{} would be checked against itself. Name another kernel of the source in `reference`.",
                    str::quote(reference->kernel)));
  }
  if (reference_kernel) kernels.push_back(reference_kernel);
  std::vector<Signature> signatures = signatures_of(kernels);
  if (reference_kernel) check_same_parameters(signatures[0], signatures[1]);
  std::vector<Call> calls(kernels.size());
  calls[0] = {&request.launch, 0, std::move(signatures[0])};
  Matcher(request, calls[0], {}).match();
  if (reference) calls[1] = {&*reference, 0, std::move(signatures[1]), calls[0].arguments};
  return calls;
}

}  // namespace

Problem Passing::refusal(std::string_view cause) const {
  return argument_problem(kernel, spec.field, str::format("`{}` {}", spec.field, cause));
}

Passing Call::passing(std::size_t position) const {
  const auto& parameters = signature.kernel.parameters;
  return {*arguments[position].first, signature.kernel, parameters ? &parameters->at(position) : nullptr,
          signature.types[position], arguments[position].second};
}

std::vector<Passing> Call::passings() const {
  std::vector<Passing> all;
  all.reserve(arguments.size());
  for (std::size_t position = 0; position < arguments.size(); ++position) all.push_back(passing(position));
  return all;
}

std::set<const ArgumentSpec*> passed_by_value(const std::vector<Call>& calls) {
  std::set<const ArgumentSpec*> values;
  for (const Call& call : calls) {
    for (const auto& [spec, role] : call.arguments) {
      if (role == Role::Value) values.insert(spec);
    }
  }
  return values;
}

void for_each_step(const std::vector<Step>& steps, const StepVisitor& visit,
                   const std::vector<std::string>& indices) {
  for (const Step& step : steps) {
    visit(step, indices);
    const auto* loop = std::get_if<Step::Loop>(&step.action);
    if (!loop) continue;
    std::vector<std::string> inner = indices;
    if (!loop->index.empty()) inner.push_back(loop->index);
    for_each_step(loop->steps, visit, inner);
  }
}

std::vector<Call> match_calls(const KernelRequest& request, const Compiled& compiled,
                              const SignaturesOf& signatures_of) {
  if (request.steps.empty()) return match_only_launch(request, compiled, signatures_of);
  std::vector<const KernelInfo*> kernels;
  for_each_step(request.steps, [&](const Step& step, const std::vector<std::string>& indices) {
    const auto* loop = std::get_if<Step::Loop>(&step.action);
    if (loop && (std::ranges::count(indices, loop->index) > 0 || find_argument(request.args, loop->index))) {
      throw invalid(
          step.field + ".index",
          str::format(
              "{} is already an argument, or the index of a loop around this one. Rename one of them.",
              str::quote(loop->index)));
    }
    if (const auto* launch = std::get_if<LaunchSpec>(&step.action))
      kernels.push_back(&choose_kernel(compiled.info, launch->kernel, launch->prefix + "kernel"));
  });
  std::vector<Signature> signatures = signatures_of(kernels);
  std::vector<Call> calls;
  calls.reserve(signatures.size());
  for_each_step(request.steps, [&](const Step& step, const std::vector<std::string>& indices) {
    const auto* launch = std::get_if<LaunchSpec>(&step.action);
    if (!launch) return;
    calls.push_back({launch, step.id, std::move(signatures[calls.size()])});
    Matcher(request, calls.back(), indices).match();
  });
  return calls;
}

}  // namespace clserve::user_kernel
