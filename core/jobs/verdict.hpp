// What is said of how a job went: to its client under `strict`, and in the log.
#pragma once

#include "jobs/job_state.hpp"

namespace clserve {

// For an outcome that has not passed its check.
Problem mismatch_in(const Outcome& outcome);

// Writes a line for a failure that the line of no request shows.
void log_failure(const JobState& job, bool answered_at_its_end);

}  // namespace clserve
