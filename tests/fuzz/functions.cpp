// The targets `function`, a definition and a call of it, and `tokens`, the file of --tokens.
#include <sys/mman.h>

#include <functional>

#include "checks.hpp"
#include "jobs/redaction.hpp"
#include "jobs/running/bind.hpp"
#include "jobs/stored/store_order.hpp"
#include "pretend_device.hpp"
#include "server/access/keyring.hpp"
#include "server/decode/decoder.hpp"
#include "server/decode/fields/json.hpp"
#include "server/encode/function.hpp"
#include "server/http/form.hpp"
#include "system/descriptor.hpp"
#include "system/str.hpp"
#include "targets.hpp"

namespace clserve::fuzz {
namespace {

void feed_fields(std::string_view body, JobDecoder& decoder) {
  if (!body.starts_with("--")) return decoder.append(body);
  http::FormSplitter form("multipart/form-data; boundary=B",
                          std::bind_front(&JobDecoder::begin_part, &decoder),
                          std::bind_front(&JobDecoder::append, &decoder));
  form.append(body);
  form.finish();
}

Outcome outcome_of(Request request, const DeviceFacts& device, Budget& budget) {
  ArrayStore arrays;
  arrays.put({{"kept", {DType::Int16, {2, 2}, Block::copy_of(budget, "\1\2\3\4\5\6\7\xFF")}}});
  StoreOrder order(arrays);
  StoreOrder::Claim(order, 1, request).resolve(request);
  PretendSession session(device, budget);
  return bind(std::move(request), device, budget).run(session);
}

SavedFunction tried_function(std::string_view body, const DeviceFacts& device, Budget& budget) {
  JobDecoder decoder(budget, body.starts_with("--"), 0, {BodyOf::Definition, nullptr});
  feed_fields(body, decoder);
  SavedFunction function{decoder.finish_as_json()};
  function.definition = decode::read_definition("f", function.json, budget);
  Request trial = function.definition.job;
  trial.is_trial = true;
  function.outputs = outcome_of(std::move(trial), device, budget).described;
  return function;
}

void expect_descriptions_are_json(const SavedFunction& function) {
  Json json;
  json.value([&] {
    write_function(json, function);
    write_function_path(json, function);
    json.key("definition").literal(function.json);
  });
  expect(decode::is_json(std::move(json).into_text()), "a function's descriptions are JSON");
}

}  // namespace

void function_target(std::string_view input) {
  CheckedBudget budget;
  const DeviceFacts device = pretend_facts(input.size());
  try {
    const SavedFunction function = tried_function(take_until(input, '\f'), device, budget);
    expect_descriptions_are_json(function);
    JobDecoder decoder(budget, input.starts_with("--"), 0, {BodyOf::Call, &function.definition.job});
    feed_fields(input, decoder);
    const auto outcome = std::make_shared<Outcome>(outcome_of(decoder.finish(), device, budget));
    expect(outcome->outputs.size() == function.outputs.size(), "a call gives the outputs that are described");
    job_body(redacted(JobState{
        .contract = function.definition.job.contract, .status = JobStatus::Done, .outcome = outcome}));
  } catch (const Problem& problem) {
    refusal_body(problem);
    refusal_body(redacted(problem));
  }
}

void tokens_target(std::string_view input) {
  const Descriptor file(::memfd_create("tokens", 0));
  const std::string text = "#\ncall hush\n" + std::string(input);
  expect(::write(file.get(), text.data(), text.size()) == std::ssize(text), "the file can be written");
  try {
    const Keyring keyring("root", str::format("/proc/self/fd/{}", file.get()));
    const std::optional<Client> planted = keyring.holder_of("hush");
    expect(!planted || planted->role == Role::Call, "no later line gives a token another role");
    expect(!keyring.holder_of(""), "no one gets in without a token");
  } catch (const Problem& problem) {
    expect(problem.detail.find("hush") == std::string::npos, "a message shows no token");
    refusal_body(problem);
  }
}

}  // namespace clserve::fuzz
