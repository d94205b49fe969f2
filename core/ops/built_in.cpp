#include "ops/built_in.hpp"

#include "lower/sources.hpp"
#include "ops/device_runner.hpp"
#include "ops/host_loops.hpp"
#include "ops/requests/conditions.hpp"
#include "ops/requests/requests.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

std::optional<std::uint64_t> local_for(const Request& request, const DeviceFacts& device) {
  if (request.local.empty()) return std::nullopt;
  if (request.local.size() > 1)
    throw invalid("local", "A built-in has one dimension, so 'local' must be one number.");
  const std::uint64_t local = request.local.front();
  if (local < 1 || local > largest_local(device)) {
    throw invalid("local",
                  str::format("local is {}, but {} takes work-groups of 1 to {}. Choose a size in that "
                              "range, or leave local out.",
                              local, device.name, largest_local(device)));
  }
  return local;
}

struct Choices {
  DeviceRunner::Options passes;
  bool keep = true;
  bool times_cpu = false;
};

std::vector<Operand> arrays_of(const Graph& graph) {
  std::vector<Operand> arrays;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].kind == Node::Kind::Given) arrays.push_back(graph.array(graph[id]));
  }
  return arrays;
}

double time_on_cpu(const Op& op, const Graph& graph, Session& session) {
  const Time start = Clock::now();
  const double cpu_us = time_host_loop(op.function->reducer,
                                       HostCall(op.function->reducer, arrays_of(graph), session.budget()));
  session.record(host_stage_since(Stage::Name::Verify, start));
  return cpu_us;
}

void check_room_to_time(const Graph& graph, const Budget& budget) {
  std::uint64_t generated = 0;
  for (const Operand& array : arrays_of(graph)) {
    if (std::holds_alternative<Sequence>(array.content)) generated += bytes_of(array.dtype, array.shape);
  }
  budget.check_room(generated);
}

Outcome run_computation(const Op& op, const Computation& computation, const Choices& choices,
                        Session& session) {
  if (choices.times_cpu)
    check_room_to_time(computation.graph, session.budget());  // or it is refused only after the run
  DeviceRunner runner(choices.passes, session);
  Outcome outcome{runner.compute(computation, choices.keep)};
  outcome.profile = runner.total().profile;
  outcome.reproducible = is_reproducible(computation);
  if (choices.passes.verify) outcome.verification = runner.verification();
  if (choices.times_cpu) {
    const double cpu_us = time_on_cpu(op, computation.graph, session);
    const auto speedup = [&](double device_us) { return device_us > 0 ? cpu_us / device_us : 0; };
    outcome.verification->speed = {cpu_us, speedup(outcome.profile->median_us),
                                   speedup(runner.total().end_to_end_us())};
  }
  return outcome;
}

Task bind_computation(const Op& op, const Request& request, const DeviceFacts& device, Budget& budget) {
  const Choices choices{
      {local_for(request, device), request.repeat.value_or(0), request.verify},
      request.keep,
      request.verify && op.function && has_host_loop(*op.function) && !request.parameters.contains("axis")};
  const auto computation =
      std::make_shared<const Computation>(op.function ? computation_of_call(op, request, device, budget)
                                                      : computation_of_expressions(request, device, budget));
  const bool is_named = !request.expressions.empty() && !request.expressions.front().name.empty();
  return {computation->inputs, [&op, computation, choices, is_named, room = request.room](Session& session) {
            Outcome outcome = run_computation(op, *computation, choices, session);
            if (is_named) outcome.form = Outcome::Form::Outputs;
            return outcome;
          }};
}

}  // namespace

Task bind_built_in(const Op& op, const Request& request, const DeviceFacts& device, Budget& budget) {
  if (!request.contract || request.contract->conditions.empty())
    return bind_computation(op, request, device, budget);
  // The expressions may rely on the conditions even for their shapes.
  return {{}, [&op, request](Session& session) {
            check_conditions(request, session, [&](const Formula& condition) {
              return computation_of_condition(request, condition, session.device(), session.budget());
            });
            const Task task = bind_computation(op, request, session.device(), session.budget());
            for (const Input& input : task.inputs) session.record(input);
            return task.run(session);
          }};
}

}  // namespace clserve
