// What jobs and functions share: receiving a body of fields, running a job, and answering with it.
#pragma once

#include "server/decode/decoder.hpp"
#include "server/routes/route.hpp"

namespace clserve {

http::Response job_response(const JobState& job);
// The output's content, or the problem that says why the job no longer has it.
http::Response output_response(const Call& call, const JobState& job, const Output& output);

// Feeds a decoder the body, JSON or a form, and then lets `finish` have it.
Arrival receive_fields(const Call& call, JobDecoder::Subject subject,
                       const std::function<void(JobDecoder&)>& finish);

// Throws queue_full if too many connections wait already.
JobState run_job(const Call& call, Request request, Arrival arrival);

// As `format` and `Prefer` ask, which are checked before the body is received.
http::Response answer_with_job(const Call& call, const std::function<Arrival(Request&)>& receive);

}  // namespace clserve
