#include "jobs/running/job_runner.hpp"

#include <algorithm>

#include "jobs/running/bind.hpp"
#include "jobs/running/job_session.hpp"
#include "jobs/running/verdict.hpp"
#include "system/lending.hpp"
#include "system/str.hpp"
#include "system/thread.hpp"

namespace clserve {
namespace {

std::uint64_t memory_beside_budget(const ServiceOptions& options) {
  const std::uint64_t for_programs = std::min<std::uint64_t>(options.machine_memory / 8, 256 << 20);
  const std::uint64_t for_data = options.machine_memory - for_programs;
  return for_data - std::min(for_data, options.max_memory);
}

// Counts a job among those that wait for a device, though it has no place in its queue yet.
class HeldBack {
 public:
  HeldBack(Device& device, Request held) : request(std::move(held)), device_(device) {
    ++device_.queued_jobs;
  }
  HeldBack(const HeldBack&) = delete;
  HeldBack& operator=(const HeldBack&) = delete;
  ~HeldBack() { --device_.queued_jobs; }

  Request request;

 private:
  Device& device_;
};

// A user's kernel may have kept the means to write to its result, which must then be stored as a copy.
void make_immutable(BlockPtr& result, Budget& budget) {
  if (!result || !result->shared()) return;
  if (result->on_disk()) {
    result->backing()->draft_is_taken = true;  // so a copy of it is stored
  } else if (!take_back(result->backing()->descriptor())) {
    result = Block::copy_of(budget, result->bytes());
  }
}

}  // namespace

// Counts a job among the unfinished for as long as it lives. Refuses it if there is no room.
class JobRunner::Admission {
 public:
  Admission(JobRunner& runner, const Request& request) : runner_(runner) {
    Fleet& fleet = runner_.fleet_;
    if (request.kernel && request.kernel->sanitize)
      device_ = &fleet.sanitizer_of(fleet.choose(request.device));
    // Under the lock, so that jobs that come together for any device spread out.
    const std::lock_guard lock(runner_.mutex_);
    runner_.check_not_stopping();
    if (!device_) device_ = &fleet.choose(request.device);
    if (device_->unfinished_jobs > runner_.options_.max_queue) {  // one runs, the others wait
      throw Problem(Code::QueueFull, str::format("{} jobs already wait for {}. Try again shortly, or raise "
                                                 "--max-queue.",
                                                 runner_.options_.max_queue, device_->name()));
    }
    ++device_->unfinished_jobs;
    ++runner_.unfinished_;
  }
  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;
  ~Admission() {
    leave_device();
    const std::lock_guard lock(runner_.mutex_);
    if (--runner_.unfinished_ == 0) runner_.all_finished_.notify_all();
  }

  Device& device() const { return *device_; }
  // To the least busy device, whatever its queue holds: the job was admitted once. False if none works.
  bool move() {
    const std::lock_guard lock(runner_.mutex_);
    Device& next = runner_.fleet_.least_busy();
    if (next.failed()) return false;
    --device_->unfinished_jobs;
    device_ = &next;
    ++device_->unfinished_jobs;
    return true;
  }
  void leave_device() {
    if (!std::exchange(left_, true)) --device_->unfinished_jobs;
  }

 private:
  JobRunner& runner_;
  Device* device_ = nullptr;
  bool left_ = false;
};

struct JobRunner::Accepted {
  Accepted(JobRunner& runner, const Request& request) : admission(runner, request) {}

  // Whoever sees the job ended must find its place in the queue and its inputs' memory free.
  void release() {
    session.reset();
    task = {};
    retry.reset();
    held_back.reset();
    admission.leave_device();
  }
  // The claim goes first, or a job sent after the failure would be warned that this one has yet to store.
  void fail(const Problem& problem, std::string printed, std::shared_ptr<const Outcome> findings = {}) {
    release();
    claim.reset();
    job->fail(problem, std::move(printed), std::move(findings));
  }

  Admission admission;
  JobSession::Terms terms;
  bool async = false;
  bool keep = true;
  bool strict = false;
  std::unique_ptr<StoreOrder::Claim> claim;
  std::optional<HeldBack> held_back;  // until the earlier jobs that it is ordered after have ended
  Task task;
  std::optional<Request> retry;  // to bind again, if the job may move to another device
  std::shared_ptr<Job> job;
  std::optional<JobSession> session;
  std::shared_ptr<const Outcome> answer;  // kept from being evicted before the client that waits has it
};

JobState JobRunner::run(Request request, Arrival arrival) {
  const std::unique_ptr<Accepted> accepted = accept(std::move(request), arrival, false);
  execute(*accepted);
  JobState ended = accepted->job->state();
  wind_up(*accepted);
  return ended;
}

JobState JobRunner::start(Request request, Arrival arrival) {
  std::shared_ptr<Accepted> accepted = accept(std::move(request), arrival, true);
  const std::shared_ptr<Job> job = accepted->job;
  JobState queued = job->state();
  try {
    spawn_thread([this, owned = std::move(accepted)] {
      execute(*owned);
      wind_up(*owned);
    });
  } catch (const std::system_error&) {
    history_.forget(job->id());
    throw Problem(Code::QueueFull, "The system has no thread for another queued job. Try again shortly.");
  }
  return queued;
}

void JobRunner::cancel(Job& job) {
  job.fail({Code::Cancelled, "The job was cancelled by a DELETE request."});
  order_.withdraw(job.number());
  fleet_.wake(job.number());
}

void JobRunner::check_not_stopping() const {
  if (stopping_) throw Problem(Code::ShuttingDown, "The daemon is stopping. Try again once it is back.");
}

void JobRunner::stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  order_.wake_all();
  fleet_.wake_all();
  all_finished_.wait(lock, [&] { return unfinished_ == 0; });
}

std::unique_ptr<JobRunner::Accepted> JobRunner::accept(Request request, Arrival arrival, bool async) {
  const auto job = std::make_shared<Job>(JobState{.op = request.op,
                                                  .label = request.label,
                                                  .caller = request.caller,
                                                  .contract = request.contract,
                                                  .is_trial = request.is_trial,
                                                  .inline_limit = request.inline_limit,
                                                  .arrived = arrival.began});
  auto claim = std::make_unique<StoreOrder::Claim>(order_, job->number(), request);
  const JobSession::Terms terms{
      timeout_for(request), request.rebuild, memory_beside_budget(options_), request.kernel.has_value(),
      request.kernel && request.seconds ? std::optional(Seconds(*request.seconds)) : std::nullopt};
  auto accepted = std::make_unique<Accepted>(*this, request);
  Device& device = accepted->admission.device();

  job->move_to(device.id, device.facts.name);
  if (request.kernel) job->name_kernel(request.kernel->launch.kernel);
  job->update([&](JobState& state) {
    state.expressions = request.expressions;
    for (Expression& expression : state.expressions) expression.syntax.reset();
    state.reads = claim->reads();
    state.writes = claim->writes();
  });
  for (const ArraySpec* spec : arrays_in(request)) {
    for (const std::string& warning : spec->warnings) job->warn(warning);
  }
  if (arrival.has_conditions && !claim->writes().empty()) {
    job->warn(
        "A job's `store` ignores If-Match and If-None-Match. Store under a spare name, and then PUT the body "
        R"({"array": "SPARE"} to the real one with that header.)");
  }
  if (request.contract) job->update([](JobState& state) { state.public_warnings = state.warnings; });

  accepted->job = job;
  accepted->claim = std::move(claim);
  accepted->terms = terms;
  accepted->async = async;
  accepted->keep = request.keep;
  accepted->strict = request.strict;
  if (accepted->claim->must_wait()) {
    accepted->held_back.emplace(device, std::move(request));
  } else {
    enqueue(*accepted, std::move(request));
  }
  job->record({Stage::Name::Receive, false, arrival.began, arrival.received - arrival.began});
  job->record(host_stage_since(Stage::Name::Decode, arrival.received));
  history_.add(job, async ? History::Client::ComesBack : History::Client::Waits);
  return accepted;
}

void JobRunner::enqueue(Accepted& accepted, Request request) {
  Device& device = accepted.admission.device();
  accepted.claim->resolve(request);
  for (const ArraySpec* spec : arrays_in(request)) {
    if (spec->stored) accepted.terms.stored.push_back(std::get<Array>(spec->content).block);
  }
  for (const std::string& warning : accepted.claim->warnings()) accepted.job->warn(warning);
  if (fleet_.leaves_a_choice(request.device) && !device.is_sanitizer) accepted.retry = request;
  accepted.task = clserve::bind(std::move(request), device.facts, budget_);
  accepted.job->update([&](JobState& state) { state.inputs = accepted.task.inputs; });
  accepted.session.emplace(device, *accepted.job, budget_, stopping_, accepted.terms);
}

// Only afterwards are its arrays' dtypes and shapes known, so only then can it be bound.
void JobRunner::await_earlier_jobs(Accepted& accepted) {
  const Time start = Clock::now();
  accepted.claim->await([&] {
    if (accepted.job->ended()) throw Problem(Code::Cancelled, "The job was cancelled.");
    check_not_stopping();
  });
  accepted.job->record(host_stage_since(Stage::Name::Queue, start));
  Request request = std::move(accepted.held_back.value().request);
  accepted.held_back.reset();
  const Time bound_from = Clock::now();
  enqueue(accepted, std::move(request));
  accepted.job->record(host_stage_since(Stage::Name::Decode, bound_from));
}

Seconds JobRunner::timeout_for(const Request& request) const {
  const Seconds timeout(request.timeout.value_or(options_.timeout.count()));
  if (timeout <= options_.timeout) return timeout;
  throw invalid("timeout",
                str::format("`timeout` can only lower the daemon's limit of {:g} s. For more, start the "
                            "daemon with a higher --timeout.",
                            options_.timeout.count()));
}

void JobRunner::execute(Accepted& accepted) {
  try {
    if (accepted.held_back) await_earlier_jobs(accepted);
    conclude(accepted, run_somewhere(accepted));
  } catch (...) {
    std::string printed = accepted.session ? accepted.session->take_printed() : "";
    accepted.fail(with_full_disk(current_problem()), std::move(printed));
  }
}

void JobRunner::wind_up(const Accepted& accepted) {
  bool holds_disk = false;
  accepted.job->inspect([&](const JobState& ended) {
    holds_disk = ended.outcome && std::ranges::any_of(ended.outcome->outputs, [](const Output& output) {
                   return output.array.block && output.array.block->on_disk();
                 });
    log_failure(ended, !accepted.async);
    if (options_.on_job_end) options_.on_job_end(ended);
  });
  if (holds_disk) accepted.job->evict(Job::Eviction::Replaced);  // or deleting its array would free nothing
  accepted.job->charge_text(budget_);
  history_.note_ended(*accepted.job);
}

// A driver that cannot write its temporary files says only that the build failed, or aborts.
Problem JobRunner::with_full_disk(Problem problem) const {
  const bool suspect =
      problem.code == Code::BuildFailed || problem.code == Code::Crashed || !problem.build_log.empty();
  if (suspect && Scratch::all_disks_full(options_.cache_dir)) {
    problem.detail += " The daemon's disks are full, which can also cause this: make room in /tmp.";
  }
  return problem;
}

Outcome JobRunner::run_somewhere(Accepted& accepted) {
  for (std::size_t tries = 1;; ++tries) {
    try {
      return accepted.task.run(*accepted.session);
    } catch (const Problem& problem) {
      if (tries == fleet_.all().size() || !move_from_failed_device(accepted, problem)) throw;
    }
  }
}

bool JobRunner::move_from_failed_device(Accepted& accepted, const Problem& problem) {
  if (!accepted.retry || accepted.job->ended()) return false;
  // A user's kernel that was running may be what killed the device, and must not kill the next.
  if (accepted.retry->kernel && problem.code != Code::NoDevice) return false;
  if (accepted.admission.device().works() || !accepted.admission.move()) return false;

  Device& device = accepted.admission.device();
  accepted.job->move_to(device.id, device.facts.name);
  accepted.session.emplace(device, *accepted.job, budget_, stopping_, accepted.terms);
  accepted.task = clserve::bind(*accepted.retry, device.facts, budget_);
  return true;
}

void JobRunner::conclude(Accepted& accepted, Outcome outcome) {
  const std::optional<bool> passed = outcome.passed();
  if (accepted.strict && passed == false) {
    const Problem mismatch = mismatch_in(outcome);
    std::string printed = std::exchange(outcome.printed, {});
    outcome.outputs.clear();
    accepted.fail(mismatch, std::move(printed), std::make_shared<const Outcome>(std::move(outcome)));
    return;
  }
  if (accepted.strict && !passed.has_value() && !std::holds_alternative<SweepReport>(outcome.report))
    accepted.job->warn("The job had no check for `strict` to enforce, such as `verify` or `expect`.");
  if (passed == false &&
      std::ranges::any_of(outcome.outputs, [](const Output& output) { return !output.store.empty(); }))
    accepted.job->warn(
        R"(The check failed, and the output was stored all the same. To prevent that, send "strict": true.)");
  succeed(accepted, std::move(outcome));
}

void JobRunner::succeed(Accepted& accepted, Outcome outcome) {
  accepted.release();
  StoreOrder::Arrays to_store;
  for (Output& output : outcome.outputs) {
    if (accepted.terms.users_code && !output.store.empty()) make_immutable(output.array.block, budget_);
    if (!output.store.empty() && output.array.block) to_store[output.store] = output.array;
    if (!accepted.keep && !output.array.shape.empty())
      output.array.block = nullptr;  // it came only to be stored
  }
  if (!accepted.job->ended()) accepted.claim->prepare(to_store);
  accepted.job->end([&](JobState& state) {
    accepted.claim->store(to_store);  // in here, so that a cancelled job stores nothing
    std::erase_if(state.writes, [&](const std::string& name) { return !to_store.contains(name); });
    to_store.clear();  // or it could not be evicted once the job is seen to have ended
    state.status = JobStatus::Done;
    state.outcome = std::make_shared<const Outcome>(std::move(outcome));
    if (!accepted.async) accepted.answer = state.outcome;
    state.peak_gbs = accepted.admission.device().tuning.peak_gbs();
    if (state.progress) state.progress = 1;
  });
}

}  // namespace clserve
