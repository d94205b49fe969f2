#include "jobs/running/job_session.hpp"

#include <algorithm>

#include "custom/sanitize/sanitize.hpp"
#include "disk/array_file.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// How long a cancelled job may take to stop before its worker is killed. A build cannot be interrupted,
// but most end soon.
constexpr Seconds grace_for_run{0.5};
constexpr Seconds grace_for_build{3};

// DELETE /v1/programs, or other jobs' builds, can drop a program between its build and its run.
constexpr std::size_t most_builds_per_program = 8;

std::uint64_t next_run_serial() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

// Pulses renew a run's time limit, and a user's kernel can send them too. This is the most that an honest
// worker takes: the whole limit for each launch, for each compile, for its buffers and for a save, and a slow
// link's time.
Seconds longest_run(const Plan& plan, Seconds timeout) {
  constexpr double slowest_bytes_a_second = 1e6;
  const std::size_t launches = plan.generators.size() + plan.launches.size();
  const auto pass =
      static_cast<double>(plan.series ? plan.generators.size() + plan.series->order.size() : launches);
  const double passes = plan.repeat + 1.0;
  const Seconds transfers(passes * static_cast<double>(plan.buffer_bytes()) / slowest_bytes_a_second);
  return std::min(timeout * (passes * pass + static_cast<double>(launches) + 2) + transfers, Seconds(1e9));
}

// False if the worker's answer does not fit.
bool take_results(const protocol::Run& asked, const protocol::Ran& ran) {
  const Plan& plan = asked.plan;
  const std::optional<Series>& series = plan.series;
  if (series && ran.report.step_us.size() != series->steps) return false;
  const std::uint64_t done = series ? ran.report.launches_done : ran.report.pass_us.size();
  const std::uint64_t left =
      series ? series->order.size() : plan.timed_passes() - asked.passes_done.value_or(0);
  const bool advanced = done > 0 || (plan.repeat > 0 && !asked.passes_done);
  return done == left ? protocol::deliver_results(plan, ran) : done < left && advanced;
}

}  // namespace

JobSession::JobSession(Device& device, Job& job, Budget& budget, const std::atomic<bool>& stopping,
                       Terms terms)
    : device_(device),
      job_(job),
      budget_(budget),
      terms_(std::move(terms)),
      lease_(device, job, stopping, terms_.users_code) {}

// A worker can die of another job's kernel or build. A step that loses its worker, and may not be to
// blame, is tried once more: alone, on a worker that has seen no one else's code. No place in a queue
// outlasts a step.
template <class Step>
auto JobSession::surviving_others_faults(Step step) {
  if (lease_.holds()) return step();  // all that it holds the worker for is one step
  for (bool alone = false;;) {
    try {
      if (alone) lease_.take_alone();
      auto result = step();
      lease_.release();
      check_stored_files();
      return result;
    } catch (const WorkerLost& lost) {
      const bool to_blame = is_to_blame(lost.cause, activity_, circumstances());
      lease_.slot().supervisor.replace(lease_.worker(), lost.what());
      lease_.release();
      check_cancelled();
      check_stored_files();
      if (to_blame) throw explain_loss(lost, activity_, terms_.timeout, device_.facts);
      alone = true;
    } catch (...) {
      if (const auto& worker = lease_.worker(); worker && !worker->alive())
        lease_.slot().supervisor.replace(worker, "can no longer be trusted");
      lease_.release();
      if (current_problem().code == Code::Cancelled) check_cancelled();  // which knows why
      if (current_problem().code != Code::NoDevice || !lease_.move_to_trusted_worker()) throw;
    }
  }
}

Circumstances JobSession::circumstances() const {
  return {.alone = lease_.alone(),
          .others_code = lease_.worker()->ran_users_code_besides(job_.number()),
          .others_build = activity_.kind == Activity::Kind::Launch && lease_.slot().build_queue.length() > 0,
          .folder_spoiled = lease_.worker()->scratch().is_spoiled()};
}

// After each wait, in which another program may have cut one short.
void JobSession::check_stored_files() const {
  for (const std::weak_ptr<const Block>& stored : terms_.stored) {
    if (const BlockPtr block = stored.lock()) disk::check_not_truncated(*block);
  }
}

ProgramInfo JobSession::build(const Program& program) {
  return surviving_others_faults([&] {
    if (due_for_rebuild(program)) return compile(program, true);
    lease_.take_worker();
    DescribedPrograms& described = lease_.worker()->described;
    if (std::optional<ProgramInfo> known = described.find(program)) {
      note_origin(ProgramOrigin::Memory);
      return std::move(*known);
    }
    protocol::Answer answer = ask(protocol::Describe{program}, {});
    if (std::holds_alternative<protocol::NotBuilt>(answer)) return compile(program, false);
    note_origin(ProgramOrigin::Memory);
    ProgramInfo info = lease_.worker()->expect<protocol::Built>(std::move(answer)).info;
    described.add(program, info);
    return info;
  });
}

// Other jobs run between plans, and between the passes of a long one.
PlanReport JobSession::run(const Plan& plan) {
  PlanReport report;
  std::optional<std::uint32_t> passes_done;
  do {
    const protocol::Ran ran = surviving_others_faults([&] {
      return run_some_passes({0, plan, passes_done});
    });
    lease_.release_after_plan();
    for (const Stage& stage : ran.report.stages) job_.record(stage);
    report.stages = ran.report.stages;
    report.launches_done = ran.report.launches_done;
    report.step_us = ran.report.step_us;
    report.pass_us.insert(report.pass_us.end(), ran.report.pass_us.begin(), ran.report.pass_us.end());
    passes_done = report.pass_us.size();
  } while (passes_done < plan.timed_passes());
  const bool is_over =
      plan.series && plan.series->is_last && report.launches_done == plan.series->order.size();
  if (is_over || !lease_.holds()) report.printed = take_printed();
  note_origin(ProgramOrigin::Memory);
  return report;
}

void JobSession::hold(const std::function<void()>& work) {
  surviving_others_faults([&] {
    lease_.hold();
    printed_.clear();
    try {
      work();
    } catch (const Problem&) {
      abandon_series();
      throw;
    }
    return true;
  });
  held_room_ = {};
  lease_.release_after_plan();
}

// Its failure matters less than the one that the job has already.
void JobSession::abandon_series() {
  held_room_ = {};
  try {
    if (lease_.worker()->alive())
      lease_.worker()->ask(WorkerProcess::Socket::Run, protocol::Abandon{}, {terms_.timeout});
  } catch (const WorkerLost&) {  // NOLINT(bugprone-empty-catch)
  }
}

protocol::Ran JobSession::run_some_passes(protocol::Run run) {
  run.serial = next_run_serial();
  protocol::Question question = std::move(run);
  auto& asked = std::get<protocol::Run>(question);
  const Plan& plan = asked.plan;
  for (const Program& program : plan.programs) {
    if (due_for_rebuild(program)) compile(program, true);
  }

  for (std::size_t builds = 0; builds <= most_builds_per_program * (plan.programs.size() + 1); ++builds) {
    protocol::Answer answer = ask_to_run(question);
    asked.may_compile = std::holds_alternative<protocol::NotCompiled>(answer);
    if (asked.may_compile) continue;
    const auto* missing = std::get_if<protocol::NotBuilt>(&answer);
    if (missing && missing->program < plan.programs.size()) {
      compile(plan.programs[missing->program], false);
      continue;
    }
    auto ran = lease_.worker()->expect<protocol::Ran>(std::move(answer));
    if (take_results(asked, ran)) return ran;
    throw lease_.worker()->lose("results that do not fit the plan");
  }
  // Alone, it cannot happen again.
  throw WorkerLost(WorkerLost::Cause::Killed, "kept losing the job's programs");
}

protocol::Answer JobSession::ask_to_run(const protocol::Question& question) {
  const auto& run = std::get<protocol::Run>(question);
  const Plan& plan = run.plan;
  // A guest that compiles leaves the device to the built-ins until its launch begins.
  if (run.may_compile) lease_.take_compiler();
  run.may_compile ? lease_.take_worker() : lease_.take_device();
  check_stored_files();
  lease_.slot().supervisor.track_lasting_blocks(plan);
  Budget::Lease room;
  if (plan.makes_buffers()) {
    if (plan.series) held_room_ = {};
    (plan.series ? held_room_ : room) = room_for_buffers(plan);
    if (plan.buffer_bytes() > device_.facts.global_memory / 64)
      lease_.other_slot().make_room(plan.buffer_bytes());
  }
  in_flight_ = {};

  const auto on_pulse = [&](const protocol::Pulse& pulse) {
    if (!lease_.holds()) note_progress(pulse.progress);
    in_flight_ = {pulse.launches_done, pulse.launches_queued};
    if (activity_.kind != Activity::Kind::Compile || pulse.compiling) return;
    activity_.kind = Activity::Kind::Launch;
    lease_.claim_device();
    lease_.leave_compiler();
  };
  const bool prints = plan.untrusted && !run.passes_done;
  const auto attempt = [&] {
    if (prints && !lease_.holds()) printed_.clear();
    return ask(question, {run.may_compile ? Activity::Kind::Compile : Activity::Kind::Launch, plan.untrusted},
               {.on_pulse = on_pulse, .printed = prints ? &printed_ : nullptr});
  };
  try {
    return attempt();
  } catch (const Problem& problem) {
    // Other programs may use the device too, so the two workers' shares are only a guess.
    const bool short_of_memory =
        problem.code == Code::OutOfMemory && lease_.worker()->alive() && plan.makes_buffers();
    if (!short_of_memory || !lease_.other_slot().make_room(UINT64_MAX)) throw;
  }
  return attempt();
}

// On a device that shares the machine's memory, a user's kernel could otherwise have its worker killed.
Budget::Lease JobSession::room_for_buffers(const Plan& plan) {
  if (!plan.untrusted || !device_.facts.unified_memory || !device_.remote.empty()) return {};
  const std::uint64_t bytes = plan.buffer_bytes();
  try {
    return budget_.take(bytes - std::min(bytes, terms_.memory_beside_budget));
  } catch (const Problem&) {
    throw Problem(Code::OutOfMemory,
                  str::format("The kernel's buffers take {} of this machine's memory, which has no room for "
                              "them beside {} of arrays. Work on them in parts, or delete stored arrays.",
                              str::byte_size(bytes), str::byte_size(budget_.used())),
                  "args");
  }
}

ProgramInfo JobSession::compile(const Program& program, bool from_source) {
  lease_.take_compiler();
  const Time start = Clock::now();
  protocol::Built built;
  try {
    built = lease_.worker()->expect<protocol::Built>(
        ask(protocol::Build{program, from_source}, {Activity::Kind::Build, program.from_user}));
  } catch (const WorkerLost&) {
    if (device_.is_sanitizer) user_kernel::check_oclgrind_output(lease_.worker()->take_errors());
    throw;
  } catch (const Problem& problem) {
    if (problem.code != Code::BuildFailed) throw;
    // Drivers do not tell their own troubles from a source's. With every disk full, no new worker would
    // start.
    const Scratch& scratch = lease_.worker()->scratch();
    const bool suspect = scratch.is_spoiled() || (!program.from_user && !program.on_trial);
    if (suspect && !lease_.alone() && scratch.has_room_anywhere())
      throw WorkerLost(WorkerLost::Cause::Killed, "failed to build what it should");
    throw with_blame(problem, program);
  }
  lease_.leave_compiler();
  if (from_source) rebuilt_.push_back(program);
  if (built.origin != ProgramOrigin::Memory) job_.record(host_stage_since(Stage::Name::Build, start));
  note_origin(built.origin);
  return std::move(built.info);
}

Problem JobSession::with_blame(Problem problem, const Program& program) const {
  if (program.from_user) return problem;
  const bool has_folder = lease_.worker()->scratch().is_usable();
  problem.code = has_folder ? Code::Internal : Code::NoDevice;
  problem.detail =
      str::format("The driver did not build one of clserve's own kernels, which is no fault of the job. {}",
                  has_folder ? "Please report it, with build_log and what `clserve doctor` prints."
                             : "It has no temporary folder with room to compile in: set TMPDIR to one.");
  return problem;
}

bool JobSession::due_for_rebuild(const Program& program) {
  return terms_.rebuild && std::ranges::find(rebuilt_, program) == rebuilt_.end();
}

protocol::Answer JobSession::ask(const protocol::Question& question, Activity activity, Watch watch) {
  activity_ = activity;
  WorkerProcess& worker = *lease_.worker();
  if (activity.users_code) worker.note_users_code(job_.number());

  const auto* run = std::get_if<protocol::Run>(&question);
  if (terms_.time_limit && !deadline_) deadline_ = after(*terms_.time_limit);
  bool may_yield = run && (run->plan.repeat > 0 || run->plan.series);
  std::optional<Time> grace_ends;
  watch.limit = terms_.timeout;
  if (run && terms_.users_code) watch.deadline = after(longest_run(run->plan, terms_.timeout));
  watch.give_up = [&] {
    if (may_yield && lease_.others_wait()) {
      worker.tell(protocol::Yield{run->serial});
      may_yield = false;
    }
    if (!job_.ended() && !is_overdue()) return false;
    if (!grace_ends) {
      if (run) worker.tell(protocol::Cancel{run->serial});
      grace_ends = after(activity_.kind == Activity::Kind::Launch ? grace_for_run : grace_for_build);
    }
    return Clock::now() > *grace_ends;
  };
  if (run && run->plan.sanitized) return ask_inspected(question, std::move(watch));
  using Socket = WorkerProcess::Socket;
  return worker.ask(activity.kind == Activity::Kind::Build && !lease_.holds() ? Socket::Build : Socket::Run,
                    question, watch);
}

// What was found comes first, as it is the likely cause of a crash or an endless loop.
protocol::Answer JobSession::ask_inspected(const protocol::Question& question, Watch watch) {
  WorkerProcess& worker = *lease_.worker();
  worker.take_errors();
  inspector_->begin(std::get<protocol::Run>(question).plan);
  watch.give_up = [&, otherwise = watch.give_up] {
    return inspector_->read(worker.take_errors()) || otherwise();
  };
  const auto conclude = [&] {
    inspector_->read(worker.take_errors());
    inspector_->end();
  };
  protocol::Answer answer;
  try {
    answer = worker.ask(WorkerProcess::Socket::Run, question, watch);
  } catch (...) {
    conclude();
    throw;
  }
  conclude();
  return answer;
}

void JobSession::expect_progress(double from, double to) {
  progress_span_ = {from, to};
  note_progress(0);
}

void JobSession::note_progress(double fraction) {
  const auto [from, to] = progress_span_.value_or(std::pair{0.0, 1.0});
  const double progress = std::clamp(from + (to - from) * fraction, 0.0, 1.0);
  job_.update([&](JobState& state) { state.progress = std::max(state.progress.value_or(0), progress); });
}

void JobSession::record(const Input& input) {
  job_.update([&](JobState& state) {
    std::erase_if(state.inputs, [&](const Input& known) { return known.name == input.name; });
    state.inputs.push_back(input);
  });
}

void JobSession::note_origin(ProgramOrigin origin) {
  job_.update([&](JobState& state) { state.program = std::max(state.program.value_or(origin), origin); });
}

// While its thread still runs, a job can only have ended by being cancelled.
void JobSession::check_cancelled() const {
  if (job_.ended()) throw Problem(Code::Cancelled, "The job was cancelled.");
  if (!is_overdue()) return;
  throw Problem(
      Code::TimedOut,
      str::format(
          "The job did not end within {:g} s, and was stopped. Raise `seconds`, or give it less to do.",
          terms_.time_limit.value().count()),
      "seconds");
}

}  // namespace clserve
