#include <algorithm>
#include <atomic>

#include "jobs/redaction.hpp"
#include "ops/op_table.hpp"
#include "server/decode/decoder.hpp"
#include "server/encode/encode.hpp"
#include "server/http/form.hpp"
#include "server/http/server.hpp"
#include "server/routes/content.hpp"
#include "server/routes/decoding_slot.hpp"
#include "server/routes/running.hpp"
#include "server/settings/parse.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t default_job_limit = 50;
constexpr double longest_wait = 60;

// Requests that wait for a job hold a connection each, and must leave some for a DELETE or a health check.
class Waiter {
 public:
  enum class In { Post, Poll };

  explicit Waiter(In in) : in_(in) {
    const std::size_t connections = http::Server::most_connections();
    const bool within_all = ++all_ <= connections - connections / 16;
    const bool within_polls = in_ != In::Poll || ++polls_ <= connections / 4;
    may_wait_ = within_all && within_polls;
  }
  Waiter(const Waiter&) = delete;
  ~Waiter() {
    --all_;
    if (in_ == In::Poll) --polls_;
  }

  bool may_wait() const { return may_wait_; }

 private:
  static inline std::atomic<std::size_t> all_ = 0;
  static inline std::atomic<std::size_t> polls_ = 0;
  In in_;
  bool may_wait_ = false;
};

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

http::Response post_job(const Call& call) {
  return answer_with_job(call, [&](Request& request) {
    const Arrival arrival = receive_fields(call, {BodyOf::Job, nullptr},
                                           [&](JobDecoder& decoder) { request = decoder.finish(); });
    if (!request.kernel || !call.settings.no_kernels) return arrival;
    throw Problem(Code::Forbidden,
                  "This daemon runs only its built-in ops, since it was started with --no-kernels.", "op");
  });
}

JobStatus status_named(const std::string& name) {
  std::vector<std::string> names;
  for (const JobStatus status : job_statuses) {
    if (name_of(status) == name) return status;
    names.emplace_back(name_of(status));
  }
  throw invalid("status", str::format("'status' must be one of {}, or several joined by commas, not {}.",
                                      str::join(names), str::quote(name)));
}

std::set<JobStatus> requested_statuses(const Call& call) {
  std::set<JobStatus> statuses;
  for (const std::string& name : split(call.parameter("status").value_or(""), ','))
    statuses.insert(status_named(name));
  if (statuses.empty()) statuses.insert(job_statuses.begin(), job_statuses.end());
  return statuses;
}

http::Response list_jobs(const Call& call) {
  std::uint64_t left = call.count_parameter("limit").value_or(default_job_limit);
  const std::set<JobStatus> statuses = requested_statuses(call);
  const std::optional<std::string> label = call.parameter("label");
  const std::optional<std::string> op = call.parameter("op");
  return json_response([&](Json& json) {
    json.key("jobs").list([&] {
      if (left == 0) return;
      call.service.each_job([&](const JobState& job) {
        if (!statuses.contains(job.status) || (label && job.label != *label) || (op && job.op != *op))
          return true;
        json.value([&] {
          call.by_admin() ? write_job(json, job, Detail::Brief)
                          : write_job(json, redacted(job), Detail::Brief);
        });
        return --left > 0;
      });
    });
  });
}

// Another's job must look like one that does not exist.
const std::string& own_job_id(const Call& call) {
  const std::string& id = call.arguments[0];
  if (call.by_admin() || call.service.caller_of(id) == call.caller()) return id;
  throw Problem(Code::NotFound,
                str::format("There is no job {} among this token's latest calls.", str::quote(id)));
}

JobState fetch_job(const Call& call, Seconds patience = {}) {
  JobState job = call.service.job(own_job_id(call), patience);
  call.authorize();
  return call.by_admin() ? std::move(job) : redacted(std::move(job));
}

http::Response get_job(const Call& call) {
  const std::string wait = call.parameter("wait").value_or("0");
  const auto seconds = parse_decimal(wait);
  if (!seconds) {
    throw invalid("wait",
                  str::format("'wait' must be a number of seconds from 0 to 60, not {}.", str::quote(wait)));
  }
  const Waiter waiter(Waiter::In::Poll);
  const JobState job = fetch_job(call, Seconds(waiter.may_wait() ? std::min(*seconds, longest_wait) : 0));
  http::Response response = job_response(job);
  if (job.ended()) response.headers.emplace_back("Server-Timing", server_timing(job));
  return response;
}

http::Response delete_job(const Call& call) {
  const std::optional<std::string> only = call.parameter("only");
  if (only && only != "cancel")
    throw invalid("only", str::format("'only' can only be cancel, not {}.", str::quote(*only)));
  const std::string& id = own_job_id(call);
  only ? call.service.cancel_job(id) : call.service.remove_job(id);
  return {.status = 204};
}

Problem why_no_outputs(const JobState& job) {
  if (job.status == JobStatus::Cancelled)
    return {Code::Cancelled, "The job was cancelled, so it has no outputs."};
  if (job.error) return {Code::NotDone, "The job failed, so it has no outputs. " + job.error->detail};
  return {Code::NotDone, str::format("The job is still {}. Wait for it with GET {}?wait=60.",
                                     name_of(job.status), job_url(job))};
}

http::Response get_output(const Call& call) {
  const JobState job = fetch_job(call);
  if (job.status != JobStatus::Done) return problem_response(why_no_outputs(job), &job);
  std::vector<std::string> names;
  for (const Output& output : job.outcome->outputs) {
    if (output.name == call.arguments[1]) return output_response(call, job, output);
    names.push_back(str::quote(output.name));
  }
  return problem_response(
      {Code::NotFound, str::format("The job has no output {}. It has {}.", str::quote(call.arguments[1]),
                                   names.empty() ? "none" : str::join(names))},
      &job);
}

}  // namespace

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

Routes job_routes() {
  return {
      {"POST", "/v1/jobs", post_job, {"format"}},
      {"GET", "/v1/jobs", list_jobs, {"limit", "status", "label", "op"}, {Role::Read}},
      {"GET", "/v1/jobs/{id}", get_job, {"wait"}, {Role::Call}},
      {"DELETE", "/v1/jobs/{id}", delete_job, {"only"}, {Role::Call}},
      {"GET",
       "/v1/jobs/{id}/outputs/{name}",
       get_output,
       {"format", "offset", "count", "outline"},
       {Role::Call}},
  };
}

}  // namespace clserve
