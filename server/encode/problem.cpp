#include "server/encode/encode.hpp"
#include "system/str.hpp"

namespace clserve {

void write_diagnostics(Json& json, const std::vector<Diagnostic>& diagnostics) {
  json.objects("diagnostics", diagnostics, [&](const Diagnostic& diagnostic) {
    json.field_unless_empty("file", diagnostic.file);
    json.field("line", diagnostic.line);
    json.field("column", diagnostic.column);
    json.field("severity", diagnostic.severity);
    json.field("message", diagnostic.message);
  });
}

void write_problem(Json& json, const Problem& problem, const JobState* job, Detail detail) {
  const CodeFacts& facts = facts_of(problem.code);
  json.field("type", str::format("urn:clserve:problem:{}", facts.name));
  json.field("title", facts.title);
  json.field("status", facts.status);
  json.field("detail", problem.detail);
  json.field("code", facts.name);
  json.field_unless_empty("field", problem.field);
  if (job) json.field("job", job->id);
  json.field_unless_empty("opencl_error", problem.opencl_error);
  if (detail == Detail::Brief) return;
  if (problem.code == Code::BuildFailed || !problem.build_log.empty()) {
    json.field("build_log", problem.build_log);
  }
  if (problem.code == Code::BuildFailed || !problem.build_log.empty() || !problem.diagnostics.empty())
    write_diagnostics(json, problem.diagnostics);
  write_columns(json, problem.columns);
  if (!job) return;
  json.field_unless_empty("stdout", job->printed_before_failing);
  if (problem.code == Code::Mismatch) write_verification(json, *job, detail);
}

http::Response problem_response(const Problem& problem, const JobState* job) {
  const CodeFacts& facts = facts_of(problem.code);
  http::Response response =
      json_response([&](Json& json) { write_problem(json, problem, job, Detail::Full); });
  response.status = facts.status;
  response.content_type = "application/problem+json";
  response.remark = facts.name;
  if (problem.code == Code::Internal) response.remark += ": " + problem.detail;
  if (problem.code == Code::Unauthorized) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (problem.code == Code::QueueFull) response.headers.emplace_back("Retry-After", "1");
  if (facts.status == 503) response.headers.emplace_back("Retry-After", "5");
  return response;
}

}  // namespace clserve
