#include <algorithm>

#include "jobs/redaction.hpp"
#include "server/encode/encode.hpp"
#include "server/routes/running.hpp"
#include "server/routes/waiter.hpp"
#include "server/settings/parse.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t default_job_limit = 50;
constexpr double longest_wait = 60;

http::Response post_job(const Call& call) {
  return answer_with_job(call, [&](Request& request) {
    Arrival arrival = receive_fields(call, {BodyOf::Job, nullptr},
                                     [&](JobDecoder& decoder) { request = decoder.finish(); });
    arrival.has_conditions = call.request.has_header("If-Match") || call.request.has_header("If-None-Match");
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
  for (const std::string& name : str::split_trimmed(call.parameter("status").value_or(""), ','))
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
