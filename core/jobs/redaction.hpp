// What a client may learn of a job whose definition is not theirs to see.
#pragma once

#include "jobs/job_state.hpp"

namespace clserve {

// Without source, expressions, build logs, printed text, expected values or stored names.
JobState redacted(JobState job);
Problem redacted(const Problem& problem);

}  // namespace clserve
