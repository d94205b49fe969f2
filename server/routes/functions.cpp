#include "functions/inputs.hpp"
#include "jobs/redaction.hpp"
#include "server/encode/encode.hpp"
#include "server/encode/function.hpp"
#include "server/routes/change_condition.hpp"
#include "server/routes/running.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

void write_function_for(const Call& call, Json& json, const SavedFunction& function) {
  write_function(json, function);
  if (call.by_admin()) json.key("definition").literal(function.json);
}

// What is wrong with a damaged file may quote it.
FunctionStore::Pointer find_function(const Call& call) {
  try {
    return call.functions.find(call.arguments[0]);
  } catch (const Problem& problem) {
    if (call.by_admin() || problem.code == Code::NotFound) throw;
    throw redacted(problem);
  }
}

// The job is no call, so it is not remembered.
JobState try_definition(const Call& call, Request job, Arrival arrival) {
  job.is_trial = true;
  job.ordered = job.strict = false;
  JobState trial = run_job(call, std::move(job), arrival);
  call.service.forget_job(trial.id);
  if (trial.error) throw Problem(*trial.error);
  return trial;
}

http::Response put_function(const Call& call) {
  const std::string& name = call.arguments[0];
  call.functions.check(name, ChangeCondition{call.request});
  SavedFunction function;
  const Arrival arrival = receive_fields(call, {BodyOf::Definition, nullptr}, [&](JobDecoder& decoder) {
    function.json = decoder.finish_as_json();
    function.definition = decode::read_definition(name, function.json, call.service.budget());
  });
  if (function.definition.job.kernel && call.settings.no_kernels) {
    throw Problem(Code::Forbidden,
                  "This daemon saves no kernel function, since it was started with --no-kernels.", "op");
  }
  const JobState trial = try_definition(call, function.definition.job, arrival);
  function.outputs = trial.outcome->described;
  std::vector<std::string> warnings = function.definition.warnings;
  warnings.insert(warnings.end(), trial.warnings.begin(), trial.warnings.end());

  call.authorize();
  ChangeCondition condition{call.request};
  const FunctionStore::Pointer saved = call.functions.put(std::move(function), std::ref(condition));
  http::Response response = json_response([&](Json& json) {
    write_function_for(call, json, *saved);
    write_warnings(json, warnings);
  });
  condition.describe(response, saved->version, "/v1/functions/" + name);
  return response;
}

void check_inputs_were_sent(Request& job) {
  for (const Port& input : job.contract->inputs) {
    const ArraySpec& spec = argument_for(job, input);
    if (!spec.stored && !std::holds_alternative<Generator>(spec.content)) continue;
    throw Problem(
        Code::Forbidden,
        str::format("The role call cannot name a stored array or a generator. Send the values of '{}'.",
                    input.name),
        input.name);
  }
}

http::Response call_function(const Call& call) {
  const FunctionStore::Pointer function = find_function(call);
  try {
    http::check_may_change(call.request, function->version);
    return answer_with_job(call, [&](Request& job) {
      const Arrival arrival = receive_fields(call, {BodyOf::Call, &function->definition.job},
                                             [&](JobDecoder& decoder) { job = decoder.finish(); });
      if (!call.by_admin()) check_inputs_were_sent(job);
      job.caller = call.caller();
      return arrival;
    });
  } catch (const Problem&) {
    call.metrics.count_refused_call(call.arguments[0]);
    throw;
  }
}

http::Response list_functions(const Call& call) {
  return json_response([&](Json& json) {
    json.objects("functions", call.functions.all(),
                 [&](const auto& entry) { write_function(json, *entry.second); });
  });
}

http::Response get_function(const Call& call) {
  const FunctionStore::Pointer function = find_function(call);
  return http::tagged_response(call.request, {function->version, call.by_admin() ? "" : "public"}, [&] {
    return json_response([&](Json& json) { write_function_for(call, json, *function); });
  });
}

http::Response delete_function(const Call& call) {
  call.functions.remove(call.arguments[0], ChangeCondition{call.request});
  call.metrics.forget_function(call.arguments[0]);
  return {.status = 204};
}

}  // namespace

Routes function_routes() {
  return {
      {"GET", "/v1/functions", list_functions, {}, {Role::Read, Role::Call}},
      {"GET", "/v1/functions/{name}", get_function, {}, {Role::Read, Role::Call}},
      {"PUT", "/v1/functions/{name}", put_function},
      {"POST", "/v1/functions/{name}", call_function, {"format"}, {Role::Call}},
      {"DELETE", "/v1/functions/{name}", delete_function},
  };
}

}  // namespace clserve
