#include "custom/variant.hpp"

#include <algorithm>

#include "custom/launch.hpp"
#include "custom/steps/runner.hpp"
#include "formats/convert.hpp"
#include "ops/compare.hpp"
#include "ops/device_runner.hpp"
#include "ops/requests/conditions.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

void check_expected_shape(const Shape& expected, const Shape& output, const std::string& field) {
  const bool either_is_flat = expected.size() <= 1 || output.size() <= 1;
  if (either_is_flat ? count_of(expected) == count_of(output) : expected == output) return;
  throw invalid(field, str::format("`{}` has the shape {}, but the output has {}. Make them the same.", field,
                                   clserve::to_string(expected), clserve::to_string(output)));
}

bool have_same_sizes(const std::vector<Output>& left, const std::vector<Output>& right) {
  const auto count = [](const Output& output) { return output.array.count(); };
  return std::ranges::equal(left, right, {}, count, count);
}

}  // namespace

Variant::Variant(Session& session, const KernelJob& job, std::vector<Define> defines)
    : session_(session),
      request_(job.request),
      kernel_(job.kernel()),
      built_(session, kernel_, job.source, std::move(defines)) {
  check_conditions(request_, session_, std::bind_front(&Built::plan_requirement, &built_));
}

Extent Variant::bind(const Sizes& local) {
  Binding& bound = binding_.emplace(built_, local);
  if (!kernel_.steps.empty()) checked_ = check_steps(bound);
  check_memory(bound.buffers, session_.device());
  record_inputs();
  if (kernel_.steps.empty()) {
    geometry_ = bound.geometry(built_.calls.front(), local).value();
    launch_ = bound.launch(built_.calls.front(), geometry_);
  }
  if (kernel_.flops) {
    flops_ = bound.formulas.real(*kernel_.flops);
    if (!(*flops_ >= 0) || std::isinf(*flops_))
      throw invalid("flops", str::format("`flops` comes to {}, but it counts operations.", *flops_));
  }
  if (kernel_.reference) return geometry_.local;
  // An array that only an expectation reads needs no place beside the launches.
  const auto launched = static_cast<std::ptrdiff_t>(bound.buffers.size());
  expected_.clear();
  for (const ArgumentSpec& argument : kernel_.args.specs) expect(argument);
  bound.buffers.erase(bound.buffers.begin() + launched, bound.buffers.end());
  return geometry_.local;
}

std::vector<Output> Variant::dry_run() {
  if (binding().has_narrowed_groups) {
    session_.warn(
        "Without `local`, each work-group on this device has one work-item, so that no new length needs a "
        "compile. For long arrays that is slow: have the kernel check its bounds, and set `round_up`.");
  }
  std::vector<Output> outputs;
  for (const JobBuffer& buffer : binding().buffers) {
    if (buffer.is_output) outputs.push_back({buffer.spec->name, {buffer.dtype, buffer.shape}});
  }
  return outputs;
}

bool Variant::passes(const ArgumentSpec& argument) const {
  return std::ranges::any_of(built_.calls, [&](const Call& call) {
    return std::ranges::count(call.arguments, &argument, &std::pair<const ArgumentSpec*, Role>::first) > 0;
  });
}

void Variant::record_inputs() {
  std::vector<std::string> names;
  for (const Call& call : built_.calls) {
    const std::string& name = call.signature.kernel.name;
    if (std::ranges::count(names, name) == 0 && (names.empty() || !kernel_.reference)) names.push_back(name);
  }
  session_.name_kernel(str::join(names));
  for (const JobBuffer& buffer : binding().buffers) {
    const std::optional<ArraySpec>& sent = buffer.spec->data;
    if (buffer.data)
      session_.record(Input{buffer.spec->name, buffer.dtype, buffer.shape, sent ? sent->text : std::nullopt});
  }
}

void Variant::expect(const ArgumentSpec& output) {
  if (!output.has_expectation()) return;
  Budget& budget = session_.budget();
  const JobBuffer buffer = binding().buffers[binding().buffer_for(output)];
  if (output.expect) {
    const Operand& expected = built_.operands.of(*output.expect, buffer.dtype);
    check_expected_shape(expected.shape, buffer.shape, output.expect->field);
    expected_.push_back({output.name, materialize(expected, budget)});
    return;
  }
  const Formula& expression = output.expect_expr.value();
  Computation computation{Graph(session_.device())};
  const Tensor value = binding().add_expression(computation.graph, expression, [&](std::uint32_t index) {
    return start_of(binding().buffers[index], false, budget);
  });
  check_expected_shape(value.shape, buffer.shape, expression.field);
  computation.want(output.name, value, "");
  if (request_.is_trial) return;
  const Array expected =
      kernel_.sanitize ? compute_on_host(computation, session_)
                       : DeviceRunner({.is_whole_job = false}, session_).compute(computation).at(0).array;
  expected_.push_back({output.name, convert(expected, buffer.dtype, expression.field, budget)});
}

Outcome Variant::run(const RunOptions& options) {
  return kernel_.steps.empty() ? run_launch(binding(), built_.calls.front(), launch_, options)
                               : run_steps(binding(), checked_, options);
}

Outcome Variant::run(std::uint32_t repeat) {
  const bool reads_all = request_.keep || kernel_.sweep || kernel_.reference || !expected_.empty();
  Outcome outcome = run(RunOptions{repeat, reads_all ? RunOptions::Wanted::All : RunOptions::Wanted::Stored});
  outcome.build_log = built_.compiled.output.log;
  outcome.diagnostics = built_.compiled.output.diagnostics;
  KernelProfile& profile = outcome.profile.value();
  if (flops_) profile.gflops = profile.median_us > 0 ? *flops_ / profile.median_us / 1000 : 0;
  return outcome;
}

std::optional<Verification> Variant::verify(const std::vector<Output>& outputs) {
  if (!kernel_.reference)
    return expected_.empty() ? std::nullopt : std::optional(compare_with(outputs, expected_));
  // A reference is slow, and its outputs seldom depend on the work-group size: try the last ones first.
  if (have_same_sizes(outputs, expected_)) {
    Verification verification = compare_with(outputs, expected_);
    if (verification.mismatches == 0 || geometry_ == expected_at_) return verification;
  }
  run_reference(built_.calls.back());
  return compare_with(outputs, expected_);
}

Verification Variant::compare_with(const std::vector<Output>& outputs,
                                   const std::vector<Output>& expected) const {
  const Time start = Clock::now();
  Verification verification;
  for (const Output& output : outputs) {
    const auto wanted = std::ranges::find(expected, output.name, &Output::name);
    if (wanted == expected.end()) continue;
    const ArgumentSpec& spec = *find_argument(kernel_.args, output.name);
    if (wanted->array.count() != output.array.count()) {
      throw invalid(
          spec.field,
          str::format("`{}` has {} elements here and {} in the first candidate, so the two cannot be "
                      "compared. Give it an `expect`, or make it `scratch` and reduce it in a further step.",
                      spec.field, output.array.count(), wanted->array.count()));
    }
    // A sweep's defines may change an output's type.
    const Array converted = convert(wanted->array, output.array.dtype, spec.field, session_.budget());
    compare(output.name, output.array, converted, {spec.rtol, spec.atol}, verification);
  }
  session_.record(host_stage_since(Stage::Name::Verify, start));
  return verification;
}

bool Variant::are_as_they_started(const std::vector<Output>& outputs, bool over_ones) {
  Budget& budget = session_.budget();
  auto output = outputs.begin();
  return std::ranges::all_of(binding().buffers, [&](const JobBuffer& buffer) {
    if (!buffer.is_output) return true;
    const std::string_view bytes = output++->array.block->bytes();
    return buffer.data || over_ones
               ? bytes == materialize(start_of(buffer, over_ones, budget), budget).block->bytes()
               : bytes.find_first_not_of('\0') == bytes.npos;
  });
}

// Zeros may be the true answer. A run over ones tells written zeros from untouched ones.
bool Variant::wrote_nothing(const std::vector<Output>& outputs) {
  return !outputs.empty() && are_as_they_started(outputs, false) &&
         are_as_they_started(run(RunOptions{.over_ones = true}).outputs, true);
}

// Without a `global` of its own: the kernel's, at its work-group size if the reference can take that.
Geometry Variant::reference_geometry(const Call& reference) {
  const LaunchSpec& own = *reference.spec;
  const KernelInfo& kernel = reference.signature.kernel;
  if (own.global.is_given()) return binding().geometry(reference, own.local).value();
  Formulas& formulas = binding().formulas;
  Geometry geometry = geometry_;
  if (own.offset.is_given()) geometry.offset = formulas.sizes(own.offset, 0, 3);
  if (own.local.is_given() || !kernel.required_local.empty() ||
      !within_kernel_limit(geometry.local, kernel, session_.device())) {
    if (kernel_.launch.global.is_given()) geometry.global = formulas.sizes(kernel_.launch.global, 1, 3);
    geometry.local = formulas.sizes(own.local, 1, 3);
  }
  geometry =
      fit_to_kernel(std::move(geometry), kernel_.launch.round_up || own.round_up, kernel, session_.device());
  if (!geometry.local.empty()) formulas.set_local(geometry.local);
  return geometry;
}

void Variant::run_reference(const Call& reference) {
  expected_.clear();
  try {
    expected_ =
        run_launch(binding(), reference, binding().launch(reference, reference_geometry(reference)), {})
            .outputs;
    expected_at_ = geometry_;
  } catch (Problem& problem) {
    problem.detail = str::format("While running the reference {}: {}",
                                 str::quote(reference.signature.kernel.name), problem.detail);
    throw;
  }
}

}  // namespace clserve::user_kernel
