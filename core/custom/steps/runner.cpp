#include "custom/steps/runner.hpp"

#include <algorithm>
#include <numeric>

#include "custom/steps/expressions.hpp"
#include "custom/steps/launch_queue.hpp"
#include "formats/convert.hpp"
#include "ops/device_runner.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

// A job that fails this soon runs again, to find the very launch.
constexpr auto longest_replay = std::chrono::seconds(10);

// One run through all the steps.
class StepRunner {
 public:
  StepRunner(Binding& binding, const CheckedSteps& checked, const RunOptions& options,
             std::function<void(double)> note_progress, LaunchQueue::Range singled_out)
      : binding_(binding),
        session_(binding.built.session),
        checked_(checked),
        options_(options),
        queue_(session_, plan_with(binding.built, binding.buffers, options), checked.steps.size(),
               singled_out),
        places_(binding.buffers.size()),
        states_(checked.steps.size()) {
    std::iota(places_.begin(), places_.end(), 0);
    binding.formulas.end_all_loops();
    queue_.on_progress = [this, note = std::move(note_progress)] {
      note(static_cast<double>(queue_.launches_done() + expressions_run_) /
           static_cast<double>(std::max<std::uint64_t>(checked_.most_launches, 1)));
    };
  }

  Outcome run() {
    const std::vector<Step>& steps = binding_.built.request.steps;
    run(steps);
    current_ = nullptr;
    std::vector<std::optional<Buffer::Destination>> destinations(places_.size());
    for (std::size_t i = 0; i < places_.size(); ++i)
      destinations[places_[i]] = destination_for(binding_.buffers[i], options_, session_.budget());
    outcome_.printed = queue_.finish(destinations);
    for (std::size_t i = 0; i < places_.size(); ++i) {
      if (binding_.buffers[i].is_output)
        outcome_.outputs.push_back(
            output_of(binding_.buffers[i], destinations[places_[i]], session_.budget()));
    }
    KernelProfile profile{.bytes = bytes_, .steps = profile_of(steps)};
    for (const StepProfile& step : profile.steps) profile.median_us += step.kernel_us;
    outcome_.profile = std::move(profile);
    return std::move(outcome_);
  }

  const LaunchQueue& queue() const { return queue_; }

  // With the step as its field, and the round in its detail.
  Problem placed(Problem problem) const {
    const auto [first, end] = queue_.suspects(problem);
    if (first == end) {
      if (!current_ || queue_.is_sending()) return problem;
      if (problem.field.empty()) problem.field = current_->field;
      problem.detail.insert(0, in_round(current_->field, rounds_));
      return problem;
    }
    const LaunchQueue::Queued& earliest = queue_.queued(first);
    std::set<std::string> steps;
    for (std::uint64_t launch = first; launch < end; ++launch)
      steps.insert(described(*queue_.queued(launch).step));
    if (end - first == 1 && problem.code != Code::KernelFault) name_argument(problem, first);
    problem.detail = str::format(
        "{}{} That was {}{}.", in_round(earliest.step->field, earliest.rounds, queue_.queued(end - 1).rounds),
        problem.detail, steps.size() > 1 ? "one of " : "", str::join({steps.begin(), steps.end()}));
    problem.field = steps.size() == 1 ? earliest.step->field : "steps";
    return problem;
  }

 private:
  struct State {
    std::optional<Launch> launch;  // the latest; nothing if it is skipped
    std::uint64_t version = 0;
    bool reads_index = false;
    std::uint64_t runs = 0;
    double expression_us = 0;
    std::optional<bool> met;
  };

  std::string described(const Step& step) const {
    return str::format("{} (the kernel {})", step.field, checked_.steps[step.id].call->signature.kernel.name);
  }

  // The worker knows a buffer by the name that it had before any swap.
  void name_argument(Problem& problem, std::uint64_t launch) const {
    const Call& call = *checked_.steps[queue_.queued(launch).step->id].call;
    const std::size_t at = problem.field.empty() ? std::string::npos : problem.detail.find(problem.field);
    for (std::size_t i = 0; at != std::string::npos && i < call.arguments.size(); ++i) {
      const auto* buffer = std::get_if<BufferArgument>(&queue_.launch(launch).arguments[i]);
      if (!buffer || binding_.buffers[buffer->index].spec->field != problem.field) continue;
      problem.detail.replace(at, problem.field.size(), call.arguments[i].first->field);
      return;
    }
  }

  void run(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      current_ = &step;
      std::visit([&](const auto& action) { run(step, action, states_[step.id]); }, step.action);
    }
  }

  void run(const Step& step, const LaunchSpec& spec, State& state) {
    if (state.version == 0 || state.reads_index) {
      const Call& call = *checked_.steps[step.id].call;
      binding_.formulas.take_loops_read();
      const std::optional<Geometry> geometry = binding_.geometry(call, spec.local);
      state.launch = geometry ? std::optional(binding_.launch(call, *geometry)) : std::nullopt;
      state.reads_index = binding_.formulas.take_loops_read() != 0;
      state.version = ++versions_;
      binding_.formulas.set_local({});
    }
    if (!state.launch) return;
    ++state.runs;
    for (const Argument& argument : state.launch->arguments) {
      if (const auto* buffer = std::get_if<BufferArgument>(&argument))
        bytes_ += binding_.buffers[buffer->index].bytes();
    }
    queue_.add(*state.launch, state.version, places_, step, rounds_);
  }

  void run(const Step& step, const Step::Swap& /*swap*/, State& state) {
    const CheckedSteps::Operands& operands = checked_.steps[step.id];
    std::swap(places_[operands.buffer], places_[operands.other.value()]);
    ++state.runs;
  }

  void run(const Step& step, const Step::Assignment& assignment, State& state) {
    const CheckedSteps::Operands& operands = checked_.steps[step.id];
    const JobBuffer& target = binding_.buffers[operands.buffer];
    const std::uint32_t place = places_[operands.other.value_or(operands.buffer)];
    const Computation computation = plan_assignment(binding_, assignment.expr, target, held_content());
    const bool is_converted = computation.graph.type(computation.outputs[0].tensor).dtype == target.dtype;
    const Array value = compute(computation, is_converted ? std::optional(place) : std::nullopt, state);
    if (value.block)
      queue_.upload(place, convert(value, target.dtype, assignment.expr.field, session_.budget()).block);
    if (operands.other) std::swap(places_[operands.buffer], places_[*operands.other]);
    ++state.runs;
    ++expressions_run_;
    queue_.on_progress();
  }

  void run(const Step& step, const Step::Loop& loop, State& state) {
    Formulas& formulas = binding_.formulas;
    const std::uint64_t times = times_of(loop, formulas);
    formulas.begin_loop(loop.index);
    rounds_.push_back(0);
    bool is_met = false;
    for (std::uint64_t round = 0; round < times && !is_met; ++round) {
      if (round % 1024 == 0) session_.check_cancelled();
      formulas.set_round(rounds_.back() = round);
      run(loop.steps);
      ++state.runs;
      current_ = &step;
      if (loop.until && ((round + 1) % loop.every == 0 || round + 1 == times))
        is_met = compute(plan_condition(binding_, *loop.until, held_content()), std::nullopt, state)
                     .block->data()[0] != 0;
    }
    rounds_.pop_back();
    formulas.end_loop();
    if (!loop.until || times == 0) return;
    outcome_.has_until = true;
    state.met = is_met && state.met.value_or(true);
    if (is_met || outcome_.unmet) return;
    outcome_.unmet =
        invalid(loop.until->field,
                str::format("{}`{}` was still not met after {} rounds. Raise `times`, or ask for less.",
                            in_round(step.field, rounds_), loop.until->field, times));
  }

  Binding::ContentOf held_content() {
    return [this](std::uint32_t index) {
      Operand operand = only_types(binding_)(index);
      operand.content =
          Resident{places_[index], std::bind_front(&LaunchQueue::download, &queue_, places_[index])};
      return operand;
    };
  }

  Array compute(const Computation& computation, std::optional<std::uint32_t> into, State& state) {
    queue_.flush();
    session_.check_cancelled();
    if (binding_.built.request.sanitize) return compute_on_host(computation, session_);
    DeviceRunner runner({.is_whole_job = false, .into = into}, session_);
    Array value = runner.compute(computation).at(0).array;
    state.expression_us += runner.total().profile.median_us;
    bytes_ += runner.total().profile.bytes;
    return value;
  }

  std::vector<StepProfile> profile_of(const std::vector<Step>& steps) const {
    std::vector<StepProfile> profiles;
    for (const Step& step : steps) {
      const State& state = states_[step.id];
      StepProfile profile{
          .runs = state.runs, .kernel_us = queue_.step_us()[step.id] + state.expression_us, .met = state.met};
      if (const Call* call = checked_.steps[step.id].call) profile.kernel = call->signature.kernel.name;
      if (const auto* loop = std::get_if<Step::Loop>(&step.action)) {
        profile.is_loop = true;
        profile.has_until = loop->until.has_value();
        profile.steps = profile_of(loop->steps);
        for (const StepProfile& inner : profile.steps) profile.kernel_us += inner.kernel_us;
      }
      profiles.push_back(std::move(profile));
    }
    return profiles;
  }

  Binding& binding_;
  Session& session_;
  const CheckedSteps& checked_;
  const RunOptions options_;
  LaunchQueue queue_;
  std::vector<std::uint32_t> places_;  // where each buffer is among the worker's, after the swaps so far
  std::vector<State> states_;
  const Step* current_ = nullptr;
  Rounds rounds_;
  std::uint64_t versions_ = 0;
  std::uint64_t expressions_run_ = 0;
  std::uint64_t bytes_ = 0;
  Outcome outcome_;
};

bool is_a_steps_fault(const Problem& problem) {
  return problem.code != Code::Cancelled && problem.code != Code::ShuttingDown &&
         problem.code != Code::NoDevice && problem.field != "seconds";
}

Outcome run_through(Binding& binding, const CheckedSteps& checked, const RunOptions& options,
                    const std::function<void(double)>& note_progress, LaunchQueue::Range singled_out = {}) {
  if (binding.built.request.sanitize) singled_out = {0, UINT64_MAX};
  const Time start = Clock::now();
  std::optional<StepRunner> runner;
  Outcome outcome;
  try {
    binding.built.session.hold(
        [&] { outcome = runner.emplace(binding, checked, options, note_progress, singled_out).run(); });
    return outcome;
  } catch (const Problem& problem) {
    if (!runner || !is_a_steps_fault(problem)) throw;
    const LaunchQueue::Range suspects = runner->queue().suspects(problem);
    const Problem placed = runner->placed(problem);
    const bool is_worth_replay = singled_out.end == 0 && suspects.end - suspects.first > 1 &&
                                 problem.code != Code::TimedOut && Clock::now() - start < longest_replay;
    runner.reset();
    if (is_worth_replay)
      run_through(binding, checked, {.wanted = RunOptions::Wanted::None, .over_ones = options.over_ones},
                  note_progress, suspects);
    throw Problem(placed);
  }
}

}  // namespace

Outcome run_steps(Binding& binding, const CheckedSteps& checked, const RunOptions& options) {
  const auto progress_of = [&](std::uint32_t pass) {
    return [&, pass](double fraction) {
      binding.built.session.note_progress((pass + fraction) / (options.repeat + 1));
    };
  };
  Outcome outcome = run_through(binding, checked, options, progress_of(0));
  std::vector<KernelProfile> passes;
  for (std::uint32_t pass = 1; pass <= options.repeat; ++pass)
    passes.push_back(run_through(binding, checked, {.wanted = RunOptions::Wanted::None}, progress_of(pass))
                         .profile.value());
  if (passes.empty()) passes.push_back(outcome.profile.value());
  std::ranges::sort(passes, {}, &KernelProfile::median_us);
  outcome.profile = passes[(passes.size() - 1) / 2];
  outcome.profile->min_us = passes.front().median_us;
  outcome.profile->max_us = passes.back().median_us;
  return outcome;
}

}  // namespace clserve::user_kernel
