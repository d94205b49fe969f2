#include "custom/variant.hpp"

#include <algorithm>

#include "formats/convert.hpp"
#include "ops/compare.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

Array expected_for(const BoundArgument& output, const ArraySpec& expect, Budget& budget) {
  const Operand expected = bind_operand(expect, output.type.dtype, budget);
  const bool either_is_flat = expected.shape.size() <= 1 || output.shape.size() <= 1;
  if (either_is_flat ? expected.count() != count_of(output.shape) : expected.shape != output.shape) {
    throw invalid(
        expect.field,
        str::format("`{}` has the shape {}, but the output has {}. Make them the same.", expect.field,
                    clserve::to_string(expected.shape), clserve::to_string(output.shape)));
  }
  return materialize(expected, budget);
}

bool are_as_they_started(const std::vector<Output>& outputs, const Arguments& arguments, Budget& budget) {
  auto output = outputs.begin();
  return std::ranges::all_of(arguments, [&](const BoundArgument& argument) {
    if (!argument.spec->is_output()) return true;
    const std::string_view bytes = output++->array.block->bytes();
    return argument.data ? bytes == materialize(*argument.data, budget).block->bytes()
                         : bytes.find_first_not_of('\0') == bytes.npos;
  });
}

Operand ones_like(const BoundArgument& output, Budget& budget) {
  const Generator ones{.kind = Generator::Kind::Fill, .n = count_of(output.shape), .value = "1"};
  return bind_operand({output.spec->field, ones}, output.type.dtype, budget);
}

}  // namespace

Variant::Variant(Session& session, const Request& request, const std::vector<Define>& defines)
    : session_(session),
      request_(request),
      kernel_(request.kernel.value()),
      compiled_(compile(session, kernel_, defines)),
      arguments_(bind_arguments(kernel_, compiled_.signature, session.device(), session.budget())) {
  check_memory(arguments_, compiled_.signature.kernel, session.device());
  if (compiled_.reference) check_memory(arguments_, compiled_.reference->kernel, session.device());
  for (const BoundArgument& argument : arguments_) {
    const std::optional<ArraySpec>& expect = argument.spec->expect;
    if (expect) expected_.push_back({argument.spec->name, expected_for(argument, *expect, session.budget())});
  }
}

void Variant::record_inputs() const {
  session_.name_kernel(compiled_.signature.kernel.name);
  for (const BoundArgument& argument : arguments_) {
    const std::optional<ArraySpec>& sent = argument.spec->data;
    if (!argument.is_buffer() || !sent) continue;
    session_.record(Input{argument.spec->name, argument.type.dtype, argument.shape, sent->text});
  }
}

Extent Variant::requested_global() const {
  if (!kernel_.global.empty()) return kernel_.global;
  if (std::ranges::none_of(arguments_, &BoundArgument::is_buffer)) return {1};
  throw invalid("global",
                "A kernel that takes a buffer needs `global`: how many work-items to launch, as a number or "
                "a list of up to three.");
}

Geometry Variant::geometry(const Extent& local) const {
  return fit_to_kernel({requested_global(), local}, kernel_.round_up, compiled_.signature.kernel,
                       session_.device());
}

Outcome Variant::launch(const Geometry& geometry, std::uint32_t repeat) const {
  const bool read_back = request_.keep || kernel_.sweep || compiled_.reference || !expected_.empty();
  Outcome outcome = launch_kernel(
      session_, {compiled_.program, compiled_.signature, arguments_, geometry, repeat, read_back});
  outcome.build_log = compiled_.output.log;
  outcome.diagnostics = compiled_.output.diagnostics;
  return outcome;
}

std::optional<Verification> Variant::verify(const std::vector<Output>& outputs, const Geometry& geometry) {
  if (!compiled_.reference) {
    return expected_.empty() ? std::nullopt : std::optional(compare_with(outputs, expected_));
  }
  // A reference is slow, and its outputs seldom depend on the work-group size: try the last ones first.
  if (!expected_.empty()) {
    Verification verification = compare_with(outputs, expected_);
    if (verification.mismatches == 0 || geometry == expected_at_) return verification;
  }
  run_reference(*compiled_.reference, geometry);
  return compare_with(outputs, expected_);
}

Verification Variant::compare_with(const std::vector<Output>& outputs,
                                   const std::vector<Output>& expected) const {
  const Time start = Clock::now();
  Verification verification;
  for (const Output& output : outputs) {
    const auto wanted = std::ranges::find(expected, output.name, &Output::name);
    if (wanted == expected.end()) continue;
    const ArgumentSpec& spec = *std::ranges::find(kernel_.args, output.name, &ArgumentSpec::name);
    // A sweep's defines may change an output's type.
    const Array converted = convert(wanted->array, output.array.dtype, spec.field, session_.budget());
    compare(output.name, output.array, converted, {spec.rtol, spec.atol}, verification);
  }
  session_.record(host_stage_since(Stage::Name::Verify, start));
  return verification;
}

bool Variant::wrote_nothing(const std::vector<Output>& outputs, const Geometry& geometry) const {
  Budget& budget = session_.budget();
  if (outputs.empty() || !are_as_they_started(outputs, arguments_, budget)) return false;
  // Zeros may be the true answer. A launch over ones tells written zeros from untouched ones.
  Arguments marked = arguments_;
  for (BoundArgument& argument : marked) {
    if (argument.role == Role::Out) argument.data = ones_like(argument, budget);
  }
  const Outcome again = launch_kernel(session_, {compiled_.program, compiled_.signature, marked, geometry});
  return are_as_they_started(again.outputs, marked, budget);
}

// The kernel's own, unless the reference requires another work-group size or cannot take this one.
Geometry Variant::reference_geometry(const KernelInfo& reference, const Geometry& geometry) const {
  const DeviceFacts& device = session_.device();
  if (reference.required_local.empty() && within_kernel_limit(geometry.local, reference, device))
    return geometry;
  return fit_to_kernel({requested_global(), {}}, kernel_.round_up, reference, device);
}

void Variant::run_reference(const Signature& reference, const Geometry& geometry) {
  expected_.clear();
  try {
    const Geometry its_geometry = reference_geometry(reference.kernel, geometry);
    expected_ = launch_kernel(session_, {compiled_.program, reference, arguments_, its_geometry}).outputs;
    expected_at_ = geometry;
  } catch (Problem& problem) {
    problem.detail =
        str::format("While running the reference {}: {}", str::quote(reference.kernel.name), problem.detail);
    throw;
  }
}

}  // namespace clserve::user_kernel
