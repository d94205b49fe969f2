// What is said of how a job went: to its client under `strict`, and in the log.
#pragma once

#include "jobs/job_state.hpp"

namespace clserve {

// For an outcome that has not passed its check.
Problem mismatch_in(const Outcome& outcome);

// Logs a failed check, or an asynchronous job's failure: no request's line in the log shows those.
void log_failure(const JobState& job, bool answered_at_its_end);

}  // namespace clserve
