#include "jobs/job_session.hpp"

#include <algorithm>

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

}  // namespace

JobSession::JobSession(Device& device, Job& job, Budget& budget, const std::atomic<bool>& stopping,
                       Terms terms)
    : device_(device), job_(job), budget_(budget), stopping_(stopping), terms_(terms) {
  run_place_.emplace(device_.run_line, job_.number(), Line::At::Back);
  ++device_.queued_jobs;
}

JobSession::~JobSession() {
  if (!begun_) --device_.queued_jobs;
}

void JobSession::begin() {
  take_run_turn();
  begun_ = true;
  --device_.queued_jobs;
  job_.update([](JobState& state) { state.status = JobStatus::Running; });
}

// A worker can die of another job's kernel or build. A step that loses its worker, and may not be to
// blame, is tried once more: alone, on a worker that has seen no one else's code.
template <class Step>
auto JobSession::surviving_others_faults(Step step) {
  const auto leave_lines = [&] {
    alone_ = false;
    run_place_.reset();
    build_place_.reset();
  };
  for (;;) {
    try {
      auto result = step();
      if (alone_) leave_lines();
      return result;
    } catch (const WorkerLost& lost) {
      const bool to_blame = is_to_blame(lost);
      device_.supervisor.replace(worker_, lost.what());
      worker_.reset();
      leave_lines();
      check_cancelled();
      if (to_blame) throw explain(lost);
    } catch (...) {
      if (worker_ && !worker_->alive()) device_.supervisor.replace(worker_, "can no longer be trusted");
      worker_.reset();
      leave_lines();
      throw;
    }
    try {
      await_turn(build_place_, device_.build_line, Line::At::Front);
      await_turn(run_place_, device_.run_line, Line::At::Front);
      if (worker_->had_guest_besides(job_.number()))
        device_.supervisor.replace(worker_, "has run others' code");
      alone_ = true;
    } catch (...) {
      leave_lines();
      throw;
    }
  }
}

bool JobSession::is_to_blame(const WorkerLost& lost) const {
  if (alone_) return true;
  const Line& other_line = socket_ == Socket::Run ? device_.build_line : device_.run_line;
  const bool clean_worker = !worker_->had_guest_besides(job_.number());
  switch (lost.cause) {
    case WorkerLost::Cause::Crashed: return users_code_ && clean_worker;
    // A second try costs a whole timeout, so it takes a likely culprit: a build can stall a launch.
    case WorkerLost::Cause::Silent:
      return (users_code_ || clean_worker) && (socket_ == Socket::Build || other_line.length() == 0);
    case WorkerLost::Cause::Killed: break;
  }
  return false;
}

Problem JobSession::explain(const WorkerLost& lost) const {
  const bool building = socket_ == Socket::Build;
  if (lost.cause == WorkerLost::Cause::Silent) {
    return {
        Code::TimedOut,
        str::format("The {} did not end within {:g} s, and was stopped. {} raise `timeout` and --timeout.",
                    building ? "build" : "launch", terms_.timeout.count(),
                    users_code_ && !building ? "Look for an endless loop, or" : "If it needs longer,")};
  }
  const char* advice = "This is a fault of the driver or the machine; `clserve doctor` may say more.";
  if (users_code_ && lost.cause == WorkerLost::Cause::Crashed) {
    advice = building ? "The driver's compiler cannot cope with this source: try writing it another way."
                      : "Most often a kernel has read or written outside its buffers: check its indices.";
  }
  return {Code::Crashed, str::format("During the {}, the device's worker {}. {}",
                                     building ? "build" : "launch", lost.what(), advice)};
}

ProgramInfo JobSession::build(const Program& program) {
  return surviving_others_faults([&] {
    if (due_for_rebuild(program)) return compile(program, true);
    take_run_turn();
    protocol::Answer answer = ask(Socket::Run, protocol::Describe{program}, false);
    if (std::holds_alternative<protocol::NotBuilt>(answer)) return compile(program, false);
    note_origin(ProgramOrigin::Memory);
    return worker_->expect<protocol::Built>(std::move(answer)).info;
  });
}

PlanReport JobSession::run(const Plan& plan) {
  PlanReport report = surviving_others_faults([&] { return run_built(plan); });
  // A job of many plans lets others go between them.
  run_place_.reset();
  next_place_ = Line::At::Back;
  worker_.reset();

  report.printed = take_printed();
  for (const Stage& stage : report.stages) job_.record(stage);
  note_origin(ProgramOrigin::Memory);
  return report;
}

PlanReport JobSession::run_built(const Plan& plan) {
  for (const Program& program : plan.programs) {
    if (due_for_rebuild(program)) compile(program, true);
  }
  device_.supervisor.track_lasting_blocks(plan);
  const protocol::Question question = protocol::Run{next_run_serial(), plan};
  const Watch watch{.on_progress = [&](double fraction) { note_progress(fraction); },
                    .printed = plan.untrusted ? &printed_ : nullptr};

  for (std::size_t builds = 0; builds <= most_builds_per_program * plan.programs.size(); ++builds) {
    take_run_turn();
    const Budget::Lease room = room_for_buffers(plan);
    printed_.clear();
    protocol::Answer answer = ask(Socket::Run, question, plan.untrusted, watch);
    const auto* missing = std::get_if<protocol::NotBuilt>(&answer);
    if (missing && missing->program < plan.programs.size()) {
      compile(plan.programs[missing->program], false);
      continue;
    }
    auto ran = worker_->expect<protocol::Ran>(std::move(answer));
    if (!protocol::deliver_results(plan, ran)) throw worker_->lose("results that do not fit the plan");
    return std::move(ran.report);
  }
  // Alone, it cannot happen again.
  throw WorkerLost(WorkerLost::Cause::Killed, "kept losing the job's programs");
}

// On a device that shares the machine's memory, a user's kernel could otherwise have its worker killed.
Budget::Lease JobSession::room_for_buffers(const Plan& plan) {
  if (!plan.untrusted || !device_.facts.unified_memory || !device_.remote.empty()) return {};
  std::uint64_t bytes = 0;
  for (const Buffer& buffer : plan.buffers) bytes += buffer.bytes;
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

// Gives up the run turn meanwhile, so that jobs whose programs are built pass a slow build.
ProgramInfo JobSession::compile(const Program& program, bool from_source) {
  if (!alone_) run_place_.reset();
  next_place_ = Line::At::Front;
  await_turn(build_place_, device_.build_line, Line::At::Back);
  const Time start = Clock::now();
  auto built = worker_->expect<protocol::Built>(
      ask(Socket::Build, protocol::Build{program, from_source}, program.from_user));
  if (!alone_) build_place_.reset();
  if (from_source) rebuilt_.push_back(program);
  if (built.origin != ProgramOrigin::Memory) job_.record(host_stage_since(Stage::Name::Build, start));
  note_origin(built.origin);
  return std::move(built.info);
}

bool JobSession::due_for_rebuild(const Program& program) {
  return terms_.rebuild && std::ranges::find(rebuilt_, program) == rebuilt_.end();
}

void JobSession::take_run_turn() { await_turn(run_place_, device_.run_line, next_place_); }

// Afterwards `worker_` is one that was alive when the turn came.
void JobSession::await_turn(std::optional<Line::Place>& place, Line& line, Line::At at) {
  const Time start = Clock::now();
  if (!place) place.emplace(line, job_.number(), at);
  place->await_turn([&] {
    check_cancelled();
    if (stopping_ && !begun_) {
      throw Problem(Code::ShuttingDown,
                    "The daemon is stopping, and this job had not begun. Send it again later.");
    }
  });
  worker_ = device_.supervisor.worker();
  job_.record(host_stage_since(Stage::Name::Queue, start));
}

protocol::Answer JobSession::ask(Socket socket, const protocol::Question& question, bool users_code,
                                 Watch watch) {
  socket_ = socket;
  users_code_ = users_code;
  if (users_code) worker_->admit_guest(job_.number());

  std::optional<Time> grace_ends;
  watch.limit = terms_.timeout;
  watch.give_up = [&] {
    if (!job_.ended()) return false;
    if (!grace_ends) {
      if (const auto* run = std::get_if<protocol::Run>(&question))
        worker_->tell(protocol::Cancel{run->serial});
      grace_ends = after(socket == Socket::Run ? grace_for_run : grace_for_build);
    }
    return Clock::now() > *grace_ends;
  };
  return worker_->ask(socket, question, watch);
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
}

}  // namespace clserve
