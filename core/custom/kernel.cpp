#include "custom/kernel.hpp"

#include <algorithm>

#include "custom/compiling/options.hpp"
#include "custom/compiling/overrides.hpp"
#include "custom/sanitize/sanitize.hpp"
#include "custom/sweep.hpp"
#include "custom/variant.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

// The job's `store` is for its result, which for a kernel is its only output.
void move_store_to_output(Request& request) {
  if (request.store.empty()) return;
  std::vector<ArgumentSpec>& args = request.kernel.value().args.specs;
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
  for (const ArgumentSpec& argument : kernel.args.specs) {
    if (argument.has_expectation() && kernel.reference) {
      throw invalid(argument.field + ".expect",
                    "The outputs of `reference` become every `expect`. Leave out one of the two.");
    }
    if (!argument.store.empty() &&
        std::ranges::count(kernel.args.specs, argument.store, &ArgumentSpec::store) > 1) {
      throw invalid(
          argument.field + ".store",
          "Two outputs have the same `store`, so one of them would be lost. Give each its own name.");
    }
  }
  if (kernel.reference && std::ranges::none_of(kernel.args.specs, &ArgumentSpec::is_output)) {
    throw invalid("reference",
                  "There is nothing to compare with `reference`. Make an argument `out` or `inout`.");
  }
}

// A misspelled name would otherwise pass unseen, since steps need not use every argument.
void warn_of_unused_arguments(Session& session, const KernelRequest& kernel, const Variant& variant) {
  for (const ArgumentSpec& argument : kernel.args.specs) {
    if (!kernel.names.contains(argument.name) && !variant.passes(argument))
      session.warn(str::format("No step uses `{}`. Check its spelling, or leave it out.", argument.field));
  }
}

void warn_of_ineffective_defines(Session& session, const KernelJob& job) {
  for (std::string& warning : defines_without_effect(job.kernel(), job.source))
    session.warn(std::move(warning));
}

Outcome run_once(Session& session, const KernelJob& job) {
  Variant variant(session, job, {});
  variant.bind(job.kernel().launch.local);
  if (!job.kernel().prepared) warn_of_unused_arguments(session, job.kernel(), variant);
  Outcome outcome = variant.run(job.request.repeat.value_or(0));
  outcome.verification = variant.verify(outcome.outputs);
  if (outcome.unmet) session.warn(outcome.unmet->detail);
  return outcome;
}

// With a sweep, only its first set of defines is built.
Outcome only_build(Session& session, const KernelJob& job) {
  const KernelRequest& kernel = job.kernel();
  Compiled compiled = compile(session, job.source, kernel.options,
                              kernel.sweep ? define_set(*kernel.sweep, 0) : std::vector<Define>());
  std::ranges::transform(compiled.info.kernels, compiled.info.kernels.begin(), as_written);
  return {.build_log = std::move(compiled.output.log),
          .diagnostics = std::move(compiled.output.diagnostics),
          .kernels = std::move(compiled.info.kernels)};
}

Outcome run_job(Session& session, const KernelJob& job) {
  const Request& request = job.request;
  const KernelRequest& kernel = job.kernel();
  if (!kernel.prepared) warn_of_ineffective_defines(session, job);
  Outcome outcome = kernel.build_only ? only_build(session, job)
                    : kernel.sweep    ? run_sweep(session, job)
                                      : run_once(session, job);
  outcome.form = Outcome::Form::Kernel;
  for (Output& output : outcome.outputs) {
    if (!request.keep && output.store.empty()) output.array.block = nullptr;
  }
  const auto* sweep = std::get_if<SweepReport>(&outcome.report);
  if (sweep && !sweep->best && !names_stored_by(request).empty())
    session.warn("No candidate of the sweep was right, so nothing was stored.");
  return outcome;
}

// Leaves the request without the source.
Source take_source(KernelRequest& kernel) {
  Source source = join_headers(kernel);
  build_options(kernel.options, {});  // only to refuse bad ones early
  std::string().swap(kernel.source);
  kernel.headers.clear();
  if (kernel.sanitize) source.text += oclgrind_workarounds();
  return source;
}

KernelJob checked_job(Request request, const DeviceFacts& device) {
  if (!request.kernel) throw invalid("source", "The op 'kernel' needs `source`, the OpenCL C to build.");
  KernelRequest& kernel = *request.kernel;
  auto source =
      kernel.prepared ? kernel.prepared->source : std::make_shared<const Source>(take_source(kernel));
  if (kernel.sanitize) request.repeat = 0;  // a simulator's times mean nothing
  move_store_to_output(request);
  check_outputs(request);
  const LaunchSpec& launch = kernel.launch;
  if (kernel.sweep) check_sweep(*kernel.sweep, launch.local);
  if (kernel.sweep) check_swept_source(*kernel.sweep, *source);
  if (!launch.global.known.empty())
    fit_to_device({launch.global.known, launch.local.known, launch.offset.known}, launch.round_up, device);
  return {std::move(request), std::move(source)};
}

}  // namespace
}  // namespace clserve::user_kernel

namespace clserve {

void prepare_kernel(KernelRequest& kernel) {
  kernel.prepared = std::make_shared<user_kernel::Prepared>(user_kernel::take_source(kernel));
}

std::vector<Output> dry_run_kernel(Request request, Session& session) {
  const user_kernel::KernelJob job = user_kernel::checked_job(std::move(request), session.device());
  user_kernel::warn_of_ineffective_defines(session, job);
  user_kernel::Variant variant(session, job, {});
  variant.bind(job.kernel().launch.local);
  user_kernel::warn_of_unused_arguments(session, job.kernel(), variant);
  return variant.dry_run();
}

Task bind_kernel(Request request, const DeviceFacts& device, Budget& /*budget*/) {
  return {{}, [job = user_kernel::checked_job(std::move(request), device)](Session& session) {
            try {
              return user_kernel::run_job(session, job);
            } catch (Problem& problem) {
              if (job.kernel().sanitize) user_kernel::explain_for_sanitizer(problem);
              throw;
            }
          }};
}

}  // namespace clserve
