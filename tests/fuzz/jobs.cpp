// The targets `job`, a body of POST /v1/jobs from its bytes to its response, and `log`, a compiler's log.
#include <functional>

#include "checks.hpp"
#include "custom/compiling/compile.hpp"
#include "jobs/running/bind.hpp"
#include "jobs/stored/store_order.hpp"
#include "pretend_device.hpp"
#include "server/decode/decoder.hpp"
#include "server/http/form.hpp"
#include "targets.hpp"

namespace clserve::fuzz {
namespace {

Request decoded_job(std::string_view body, Feed how, Budget& budget) {
  ArrayStore arrays;
  arrays.put({{"kept", {DType::Int16, {2, 2}, Block::copy_of(budget, "\1\2\3\4\5\6\7\xFF")}}});
  const bool is_form = body.starts_with("--");
  JobDecoder decoder(budget, is_form, body.size() % 2 == 0 ? body.size() : 0);
  const auto append = std::bind_front(&JobDecoder::append, &decoder);
  if (is_form) {
    http::FormSplitter form("multipart/form-data; boundary=B",
                            std::bind_front(&JobDecoder::begin_part, &decoder), append);
    feed(body, how, std::bind_front(&http::FormSplitter::append, &form));
    form.finish();
  } else {
    feed(body, how, append);
  }
  Request request = decoder.finish();
  StoreOrder order(arrays);
  StoreOrder::Claim(order, 1, request).resolve(request);
  return request;
}

std::string response_to(std::string_view body, Feed how) {
  CheckedBudget budget;
  PretendSession session(pretend_facts(body.size()), budget);
  try {
    Request request = decoded_job(body, how, budget);
    JobState job{.op = request.op, .status = JobStatus::Done, .inline_limit = request.inline_limit % 5000};
    const Task task = bind(std::move(request), session.device(), budget);
    // These take their time by the clock, and go on only with right results.
    if (job.op == "tune" || job.op == "benchmark") return "bound";
    Outcome outcome = task.run(session);
    if (outcome.verification) outcome.verification->speed.reset();  // differs from run to run
    job.outcome = std::make_shared<Outcome>(std::move(outcome));
    job.inputs = task.inputs.empty() ? session.inputs : task.inputs;
    return job_body(job);
  } catch (const Problem& problem) {
    const std::string refusal = refusal_body(problem);
    // It says where the text ends, and quotes it.
    return problem.code == Code::Malformed && body.starts_with('{') ? "not JSON" : refusal;
  }
}

}  // namespace

void job_target(std::string_view input) {
  // A list near the end of the text is read by other code. This many spaces choose the same device.
  const std::string padded = std::string(input) + std::string(input.starts_with('{') ? 180 : 0, ' ');
  expect_same(response_to(input, Feed::Whole), response_to(padded, Feed::InPieces),
              "neither the pieces nor spaces at the end make a difference");
}

void log_target(std::string_view input) {
  const user_kernel::CompilerOutput output = user_kernel::read_build_log(input);
  expect(output.diagnostics.size() <= 100, "there are at most 100 diagnostics");
  for (const Diagnostic& found : output.diagnostics) {
    expect(found.severity == "error" || found.severity == "warning" || found.severity == "note",
           "a severity is one of three");
    expect(output.log.find(found.message) != std::string::npos, "a message stands in the log");
  }

  const std::string planted = "/tmp/input.cl:7:3: error: planted\n" + std::string(input);
  const Diagnostic first = user_kernel::read_build_log(planted).diagnostics.at(0);
  expect(first.line == 7 && first.column == 3 && first.message == "planted", "no later line hides an error");

  CheckedBudget budget;
  PretendSession session(pretend_facts(input.size()), budget);
  for (const std::string outcome : {"#error", "#warning"}) {
    try {
      user_kernel::compile(session, {outcome + std::string(input)}, "-Werror", {});
    } catch (const Problem& problem) {
      refusal_body(problem);
    }
  }
}

}  // namespace clserve::fuzz
