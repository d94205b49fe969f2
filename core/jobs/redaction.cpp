#include "jobs/redaction.hpp"

#include <algorithm>

#include "system/str.hpp"

namespace clserve {
namespace {

Outcome redacted(const Outcome& outcome) {
  Outcome shown{.outputs = outcome.outputs,
                .verification = outcome.verification,
                .profile = outcome.profile,
                .reproducible = outcome.reproducible,
                .form = outcome.form == Outcome::Form::Result ? outcome.form : Outcome::Form::Outputs,
                .has_until = outcome.has_until};
  if (outcome.unmet) shown.unmet = clserve::redacted(*outcome.unmet);
  if (shown.profile) shown.profile->steps.clear();
  return shown;
}

}  // namespace

JobState redacted(JobState job) {
  job.is_redacted = true;
  job.expressions.clear();
  job.kernel.clear();
  // In an expression, a stored array goes by its own name.
  std::erase_if(job.inputs, [&](const Input& input) {
    return job.contract ? std::ranges::count(job.contract->inputs, input.name, &Port::name) == 0
                        : job.reads.contains(input.name);
  });
  job.reads.clear();
  job.writes.clear();
  job.warnings = job.public_warnings;
  job.printed_before_failing.clear();
  if (job.outcome) job.outcome = std::make_shared<const Outcome>(redacted(*job.outcome));
  if (job.error) job.error = redacted(*job.error);
  return job;
}

// A detail may quote anything, so only those are kept that are known not to.
Problem redacted(const Problem& problem) {
  const Code code = problem.code;
  if (code == Code::Cancelled || code == Code::QueueFull || code == Code::ShuttingDown)
    return {code, problem.detail};
  if (!problem.public_detail.empty()) return {code, problem.public_detail, problem.field};
  return {code, str::format("{}. Only the role admin is shown the cause.", facts_of(code).title)};
}

}  // namespace clserve
