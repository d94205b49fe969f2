#include "jobs/running/verdict.hpp"

#include "formats/writer.hpp"
#include "system/log.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

std::string first_difference(const Verification& verification) {
  if (verification.first_mismatches.empty()) return "";
  const Mismatch& first = verification.first_mismatches.front();
  std::string text = str::format(": {}[{}] is ", first.output, first.index);
  append_json_number(text, first.dtype, first.actual.data());
  text += ", not ";
  append_json_number(text, first.dtype, first.expected.data());
  return text;
}

std::string what_failed(const Outcome& outcome) {
  if (const auto* sweep = std::get_if<SweepReport>(&outcome.report); sweep && !sweep->best) {
    return str::format(
        "No candidate of the sweep is right; the job's `report` says why of each. The first: {}",
        sweep->candidates.at(0).error.value().detail);
  }
  if (outcome.unmet) return outcome.unmet->detail;
  const Verification& verification = outcome.verification.value();
  return str::format("{} of {} elements differ from what is expected{}.", verification.mismatches,
                     verification.compared, first_difference(verification));
}

}  // namespace

Problem mismatch_in(const Outcome& outcome) {
  return {Code::Mismatch, what_failed(outcome) + " With `strict` that fails the job, and nothing was stored.",
          outcome.unmet ? outcome.unmet->field : ""};
}

// A problem's detail can quote a user's data, which has no place in the log.
void log_failure(const JobState& job, bool answered_at_its_end) {
  const auto say = [&](log::Level level, std::string_view what) {
    log::write(level, str::format("job {} {} {}{}", job.op, job.id, what,
                                  job.label.empty() ? "" : ", label " + str::quote(job.label)));
  };
  if (job.status == JobStatus::Done && job.outcome->passed() == false)
    say(log::Level::Warning, "is done, but failed its check");
  if (job.status != JobStatus::Failed || answered_at_its_end) return;
  const Problem& problem = job.error.value();
  if (problem.code == Code::Internal) {
    say(log::Level::Error, "failed: internal: " + problem.detail);
  } else {
    say(log::Level::Warning, str::format("failed: {}", facts_of(problem.code).name));
  }
}

}  // namespace clserve
