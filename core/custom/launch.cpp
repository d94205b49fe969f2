#include "custom/launch.hpp"

#include <algorithm>

#include "lower/buffers.hpp"
#include "ops/statistics.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

Argument add_argument(Plan& plan, const BoundArgument& argument, const DeviceFacts& device) {
  if (argument.role == Role::Value) return ValueArgument{argument.value};
  if (argument.role == Role::Local) return LocalArgument{argument.bytes()};
  const BufferArgument added = argument.data && argument.bytes() > 0
                                   ? add_to_plan(plan, *argument.data, 0, argument.data->count(), device)
                                   : plan.add(Buffer{.bytes = argument.bytes()});
  plan.buffers[added.index].field = argument.spec->field;
  return added;
}

KernelProfile profile_of_call(const KernelCall& call, const std::vector<double>& pass_us) {
  KernelProfile profile{.median_us = median(pass_us),
                        .min_us = std::ranges::min(pass_us),
                        .max_us = std::ranges::max(pass_us),
                        .global = call.geometry.global,
                        .local = call.geometry.local};
  for (const BoundArgument& argument : call.arguments) {
    if (argument.is_buffer()) profile.bytes += argument.bytes() * (argument.role == Role::InOut ? 2 : 1);
  }
  return profile;
}

PlanReport run_explained(Session& session, const Plan& plan, const KernelCall& call) {
  try {
    return session.run(plan);
  } catch (Problem& problem) {
    const bool was_refused = problem.code == Code::Invalid && !problem.opencl_error.empty();
    if (was_refused && count_of(call.geometry.local) > call.signature.kernel.max_work_group_size) {
      problem.detail += str::format(" The driver promises work-groups of up to {} for this kernel.",
                                    call.signature.kernel.max_work_group_size);
    }
    throw;
  }
}

}  // namespace

Outcome launch_kernel(Session& session, const KernelCall& call) {
  Plan plan{.repeat = call.repeat, .untrusted = true};
  Launch launch{
      plan.add(call.program), call.signature.driver_name, {}, call.geometry.global, call.geometry.local};
  Outcome outcome;
  for (const BoundArgument& argument : call.arguments) {
    launch.arguments.push_back(add_argument(plan, argument, session.device()));
    if (!argument.spec->is_output()) continue;
    std::shared_ptr<Block> block;
    if (call.read_back || !argument.spec->store.empty()) {
      block = Block::create(session.budget(), argument.bytes());
      plan.buffers[std::get<BufferArgument>(launch.arguments.back()).index].destination = {block};
    }
    outcome.outputs.push_back(
        {argument.spec->name, {argument.type.dtype, argument.shape, block}, argument.spec->store});
  }
  plan.launches.push_back(std::move(launch));

  PlanReport report = run_explained(session, plan, call);
  outcome.profile = profile_of_call(call, report.pass_us);
  outcome.printed = std::move(report.printed);
  return outcome;
}

}  // namespace clserve::user_kernel
