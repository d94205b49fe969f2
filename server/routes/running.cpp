#include "server/routes/running.hpp"

#include "jobs/redaction.hpp"
#include "ops/op_table.hpp"
#include "server/encode/encode.hpp"
#include "server/http/form.hpp"
#include "server/routes/content.hpp"
#include "server/routes/decoding_slot.hpp"
#include "server/routes/waiter.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

void check_only_output(Request& request) {
  if (const std::size_t outputs = count_outputs(request); outputs != 1) {
    throw invalid("format",
                  str::format("'format' answers with a job's only output, but this job has {}. Leave it "
                              "out, and fetch each output from its 'url'.",
                              outputs));
  }
  // A reduction's result comes back even so.
  const Function* function = op_named(request.op)->function;
  request.keep |= function && function->reducer;
  if (!request.keep) {
    throw invalid("format",
                  "'format' answers with the output, which 'keep': false leaves on the device. Leave "
                  "out one of the two.");
  }
}

bool prefers_async(const http::Request& request) {
  return str::lowercase(request.header("Prefer")).find("respond-async") != std::string::npos;
}

http::Response only_output_response(const Call& call, const JobState& job) {
  const std::vector<Output>& outputs = job.outcome->outputs;
  if (!outputs.empty()) return output_response(call, job, outputs.front());
  return problem_response(
      invalid("sweep",
              str::format("No candidate of the sweep ran, so 'format' has no output to answer with. GET "
                          "{} shows why each failed.",
                          job_url(job))),
      &job);
}

// Its client must not take this for a refusal, and run the job again.
http::Response unsendable_job_response(JobState job) {
  job.printed_before_failing.clear();
  return problem_response(
      {Code::OutOfMemory,
       str::format("The job has ended as '{}', but too many long responses are waiting for "
                   "their clients. Do not send it again: GET {} shortly.",
                   name_of(job.status), job_url(job))},
      &job);
}

http::Response ended_job_response(const Call& call, const JobState& job, bool only_output) {
  http::Response response;
  try {
    response = job.error     ? problem_response(*job.error, &job)
               : only_output ? only_output_response(call, job)
                             : job_response(job);
  } catch (const Problem& problem) {
    response =
        problem.code == Code::OutOfMemory ? unsendable_job_response(job) : problem_response(problem, &job);
  }
  response.headers.emplace_back("Server-Timing", server_timing(job));
  return response;
}

http::Response queued_job_response(const JobState& job) {
  http::Response response = job_response(job);
  response.status = 202;
  response.headers.emplace_back("Preference-Applied", "respond-async");
  return response;
}

JobState accept_job(const Call& call, Request request, Arrival arrival, bool async) {
  try {
    JobState job =
        async ? call.service.start(std::move(request), arrival) : run_job(call, std::move(request), arrival);
    return call.by_admin() ? std::move(job) : redacted(std::move(job));
  } catch (const Problem& problem) {
    if (call.by_admin()) throw;
    throw redacted(problem);
  }
}

}  // namespace

http::Response job_response(const JobState& job) {
  return json_response([&](Json& json) { write_job(json, job, Detail::Full); });
}

http::Response output_response(const Call& call, const JobState& job, const Output& output) {
  if (output.array.block) {
    http::Response response = content_response(call, output.array);
    if (const std::optional<bool> passed = job.outcome->passed())
      response.headers.emplace_back("Clserve-Verification", *passed ? "passed" : "failed");
    return response;
  }
  if (job.evicted) {
    return problem_response({Code::Gone,
                             "The output was evicted for newer data. Run the job again, and use 'store' to "
                             "keep its result."},
                            &job);
  }
  return problem_response(
      {Code::NotFound, "The job had 'keep': false, so it did not keep this output. Run it again without."},
      &job);
}

Arrival receive_fields(const Call& call, JobDecoder::Subject subject,
                       const std::function<void(JobDecoder&)>& finish) {
  http::Request& request = call.request;
  const std::string content_type = request.header("Content-Type");
  const bool is_form = http::is_form(content_type);
  JobDecoder decoder(call.service.budget(), is_form, request.body_length(), subject);
  const auto append = std::bind_front(&JobDecoder::append, &decoder);
  std::uint64_t length = 0;
  if (is_form) {
    http::FormSplitter form(content_type, std::bind_front(&JobDecoder::begin_part, &decoder), append);
    length = request.read_body(std::bind_front(&http::FormSplitter::append, &form));
    form.finish();
  } else {
    length = request.read_body(append);
  }
  const Arrival arrival{request.began, Clock::now()};
  const DecodingSlot slot(length);
  call.authorize();
  finish(decoder);
  return arrival;
}

JobState run_job(const Call& call, Request request, Arrival arrival) {
  const Waiter waiter(Waiter::In::Post);
  if (!waiter.may_wait()) {
    throw Problem(Code::QueueFull,
                  "Nearly every connection already waits for a job. Try again shortly, or send "
                  "'Prefer: respond-async'.");
  }
  return call.service.run(std::move(request), arrival);
}

http::Response answer_with_job(const Call& call, const std::function<Arrival(Request&)>& receive) {
  const bool async = prefers_async(call.request);
  if (async && call.parameter("format")) {
    throw invalid("format",
                  "With 'Prefer: respond-async' there is no output yet. Leave out 'format' here, and add "
                  "it to the output's 'url' once the job is done.");
  }
  const bool only_output = !async && requested_format(call);
  Request request;
  const Arrival arrival = receive(request);
  if (only_output) check_only_output(request);

  const JobState job = accept_job(call, std::move(request), arrival, async);
  http::Response response = async ? queued_job_response(job) : ended_job_response(call, job, only_output);
  response.headers.emplace_back("Location", job_url(job));
  response.remark = str::format("{} {} {}", job.op, job.id, response.remark);
  return response;
}

}  // namespace clserve
