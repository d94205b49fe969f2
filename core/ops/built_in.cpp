#include "ops/built_in.hpp"

#include "lower/sources.hpp"
#include "ops/host_loops.hpp"
#include "ops/requests.hpp"
#include "ops/verify.hpp"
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
  std::optional<std::uint64_t> local;
  std::uint32_t repeat = 0;
  bool keep = true;
  bool verify = false;
  bool races_cpu = false;
};

// Runs passes on the device, and adds up what they took.
class DeviceRunner {
 public:
  DeviceRunner(const Choices& choices, Session& session) : choices_(choices), session_(session) {}

  BlockPtr run(const Pass& pass, const Purpose& purpose) {
    const ExecuteOptions options{.repeat = choices_.repeat,
                                 .download = purpose.is_read || choices_.verify,
                                 .lasting = purpose.is_lasting,
                                 .progress = purpose.progress};
    const Reducer* reducer = pass.reduction ? pass.reduction->reducer : nullptr;
    const DeviceFacts& device = session_.device();
    Tiling tiling = pass.is_flat() ? fitted_to(pass, usual_tiling(reducer, pass.dtype(), session_), device)
                                   : default_tiling(nullptr, pass.dtype(), device);
    Execution execution;
    const auto attempt = [&](const Tiling& chosen) { execution = execute(pass, chosen, options, session_); };
    if (choices_.local) {
      attempt(tiling = with_local(tiling, *choices_.local));
    } else {
      tiling = halving_if_refused(tiling, attempt);
    }
    add_times(execution);
    if (choices_.verify)
      verify(purpose.output.empty() ? "intermediate" : purpose.output, pass, tiling, execution.result,
             session_, verification_);
    return execution.result.block;
  }

  const Execution& total() const { return total_; }
  const Verification& verification() const { return verification_; }

 private:
  void add_times(const Execution& execution) {
    KernelProfile& sum = total_.profile;
    const KernelProfile& more = execution.profile;
    sum = {sum.median_us + more.median_us,
           sum.min_us + more.min_us,
           sum.max_us + more.max_us,
           sum.bytes + more.bytes,
           more.global,
           more.local};
    total_.upload_us += execution.upload_us;
    total_.download_us += execution.download_us;
  }

  const Choices& choices_;
  Session& session_;
  Execution total_{.profile = {.global = {0}}};
  Verification verification_;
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
  if (choices.races_cpu)
    check_room_to_time(computation.graph, session.budget());  // or it is refused only after the run
  DeviceRunner runner(choices, session);
  Outcome outcome{
      compute(computation, choices.keep, session.budget(), std::bind_front(&DeviceRunner::run, &runner))};
  outcome.profile = runner.total().profile;
  outcome.reproducible = is_reproducible(computation);
  if (choices.verify) outcome.verification = runner.verification();
  if (choices.races_cpu) {
    const double cpu_us = time_on_cpu(op, computation.graph, session);
    const auto speedup = [&](double device_us) { return device_us > 0 ? cpu_us / device_us : 0; };
    outcome.verification->speed = {cpu_us, speedup(outcome.profile->median_us),
                                   speedup(runner.total().end_to_end_us())};
  }
  return outcome;
}

}  // namespace

Task bind_built_in(const Op& op, const Request& request, const DeviceFacts& device, Budget& budget) {
  const Choices choices{
      local_for(request, device), request.repeat.value_or(0), request.keep, request.verify,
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

}  // namespace clserve
