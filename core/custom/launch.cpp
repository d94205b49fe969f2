#include "custom/launch.hpp"

#include <algorithm>

#include "ops/statistics.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

PlanReport run_explained(Session& session, const Plan& plan, const KernelInfo& kernel) {
  try {
    return session.run(plan);
  } catch (Problem& problem) {
    const bool was_refused = problem.code == Code::Invalid && !problem.opencl_error.empty();
    if (was_refused && count_of(plan.launches.front().local) > kernel.max_work_group_size) {
      problem.detail += str::format(" The driver promises work-groups of up to {} for this kernel.",
                                    kernel.max_work_group_size);
    }
    throw;
  }
}

}  // namespace

Outcome run_launch(Binding& binding, const Call& call, const Launch& launch, const RunOptions& options) {
  Session& session = binding.built.session;
  const std::vector<JobBuffer>& buffers = binding.buffers;
  Plan plan = plan_with(binding.built, buffers, options);
  plan.repeat = options.repeat;
  plan.launches = {launch};
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    plan.buffers[i].destination = destination_for(buffers[i], options, session.budget());
    plan.buffers[i].is_written |= options.repeat > 0;  // by the reset before each pass
  }
  PlanReport report = run_explained(session, plan, call.signature.kernel);

  KernelProfile profile{.median_us = median(report.pass_us),
                        .min_us = std::ranges::min(report.pass_us),
                        .max_us = std::ranges::max(report.pass_us),
                        .global = launch.global,
                        .local = launch.local};
  Outcome outcome{.printed = std::move(report.printed)};
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    profile.bytes += buffers[i].bytes() * (buffers[i].spec->role == Role::InOut ? 2 : 1);
    if (buffers[i].is_output)
      outcome.outputs.push_back(output_of(buffers[i], plan.buffers[i].destination, session.budget()));
  }
  outcome.profile = std::move(profile);
  return outcome;
}

}  // namespace clserve::user_kernel
