#include "custom/kernel.hpp"

#include <algorithm>

#include "custom/options.hpp"
#include "custom/overrides.hpp"
#include "custom/source.hpp"
#include "custom/sweep.hpp"
#include "custom/variant.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

// The job's `store` is for its result, which for a kernel is its only output.
void move_store_to_output(Request& request) {
  if (request.store.empty()) return;
  std::vector<ArgumentSpec>& args = request.kernel.value().args;
  if (const auto outputs = std::ranges::count_if(args, &ArgumentSpec::is_output); outputs != 1) {
    throw invalid("store", str::format("`store` keeps a job's only output, but this job has {}. Put `store` "
                                       "beside the `out` or `inout` of each argument to keep.",
                                       outputs));
  }
  ArgumentSpec& output = *std::ranges::find_if(args, &ArgumentSpec::is_output);
  if (!output.store.empty() && output.store != request.store) {
    throw invalid("store",
                  str::format("`store` and `{}.store` give one output two names. Leave out one of the two.",
                              output.field));
  }
  output.store = request.store;
}

void check_outputs(const Request& request) {
  const KernelRequest& kernel = *request.kernel;
  for (const ArgumentSpec& argument : kernel.args) {
    if (argument.expect && !kernel.reference.empty()) {
      throw invalid(argument.field + ".expect",
                    "The outputs of `reference` become every `expect`. Leave out one of the two.");
    }
    if (!argument.store.empty() &&
        std::ranges::count(kernel.args, argument.store, &ArgumentSpec::store) > 1) {
      throw invalid(
          argument.field + ".store",
          "Two outputs have the same `store`, so one of them would be lost. Give each its own name.");
    }
  }
  if (!kernel.reference.empty() && std::ranges::none_of(kernel.args, &ArgumentSpec::is_output)) {
    throw invalid("reference",
                  "There is nothing to compare with `reference`. Make an argument `out` or `inout`.");
  }
}

Outcome run_once(Session& session, const Request& request) {
  Variant variant(session, request, {});
  variant.record_inputs();
  const Geometry geometry = variant.geometry(request.local);
  Outcome outcome = variant.launch(geometry, request.repeat.value_or(0));
  outcome.verification = variant.verify(outcome.outputs, geometry);
  return outcome;
}

Outcome run_request(Session& session, const Request& request) {
  for (std::string& warning : defines_without_effect(*request.kernel)) session.warn(std::move(warning));
  Outcome outcome = request.kernel->sweep ? run_sweep(session, request) : run_once(session, request);
  outcome.form = Outcome::Form::Kernel;
  for (Output& output : outcome.outputs) {
    if (!request.keep && output.store.empty()) output.array.block = nullptr;
  }
  const auto* sweep = std::get_if<SweepReport>(&outcome.report);
  if (sweep && !sweep->best && !names_stored_by(request).empty())
    session.warn("No candidate of the sweep was right, so nothing was stored.");
  return outcome;
}

void check_request(Request& request, const DeviceFacts& device) {
  if (!request.kernel) throw invalid("source", "The op 'kernel' needs `source`, the OpenCL C to build.");
  KernelRequest& kernel = *request.kernel;
  kernel.source = checked_source(std::move(kernel.source));
  build_options(kernel.options, {});
  move_store_to_output(request);
  check_outputs(request);
  if (kernel.sweep) check_sweep(*kernel.sweep, request.local);
  if (kernel.sweep) check_swept_source(*kernel.sweep, kernel.source);
  if (!kernel.global.empty()) fit_to_device({kernel.global, request.local}, kernel.round_up, device);
}

}  // namespace
}  // namespace clserve::user_kernel

namespace clserve {

Task bind_kernel(Request request, const DeviceFacts& device, Budget& /*budget*/) {
  user_kernel::check_request(request, device);
  return {{}, [checked = std::move(request)](Session& session) {
            return user_kernel::run_request(session, checked);
          }};
}

}  // namespace clserve
