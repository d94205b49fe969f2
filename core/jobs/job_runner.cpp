#include "jobs/job_runner.hpp"

#include "jobs/job_session.hpp"
#include "ops/ops.hpp"
#include "system/str.hpp"
#include "system/thread.hpp"

namespace clserve {
namespace {

std::uint64_t memory_beside_budget(const ServiceOptions& options) {
  const std::uint64_t for_programs = std::min<std::uint64_t>(options.machine_memory / 8, 256 << 20);
  const std::uint64_t for_data = options.machine_memory - for_programs;
  return for_data - std::min(for_data, options.max_memory);
}

}  // namespace

// Counts a job among the unfinished for as long as it lives. Refuses it if there is no room.
class JobRunner::Admission {
 public:
  Admission(JobRunner& runner, const std::string& device_name) : runner_(runner) {
    // Under the lock, so that jobs that come together for any device spread out.
    const std::lock_guard lock(runner_.mutex_);
    runner_.check_not_stopping();
    device_ = &runner_.fleet_.choose(device_name);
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
  Accepted(JobRunner& runner, const std::string& device_name) : admission(runner, device_name) {}

  // Whoever sees the job ended must find its place in the queue and its inputs' memory free.
  void release() {
    session.reset();
    task = {};
    spare.reset();
    admission.leave_device();
  }

  Admission admission;
  JobSession::Terms terms;
  bool keep = true;
  Task task;
  std::optional<Request> spare;  // to bind again, if the job may move to another device
  std::shared_ptr<Job> job;
  std::optional<JobSession> session;
};

JobState JobRunner::run(Request request, Arrival arrival) {
  return execute(*accept(std::move(request), arrival));
}

JobState JobRunner::start(Request request, Arrival arrival) {
  std::shared_ptr<Accepted> accepted = accept(std::move(request), arrival);
  const std::shared_ptr<Job> job = accepted->job;
  JobState queued = job->state();
  try {
    spawn_thread([this, owned = std::move(accepted)] { execute(*owned); });
  } catch (const std::system_error&) {
    history_.forget(job->id());
    throw Problem(Code::QueueFull, "The system has no thread for another queued job. Try again shortly.");
  }
  return queued;
}

void JobRunner::cancel(Job& job) {
  job.fail({Code::Cancelled, "The job was cancelled by a DELETE request."});
  Device& device = *fleet_.all()[job.device()];
  device.run_line.wake(job.number());
  device.build_line.wake(job.number());
}

void JobRunner::check_not_stopping() const {
  if (stopping_) throw Problem(Code::ShuttingDown, "The daemon is stopping. Try again once it is back.");
}

void JobRunner::stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  for (const auto& device : fleet_.all()) device->run_line.wake_all();
  all_finished_.wait(lock, [&] { return unfinished_ == 0; });
}

std::unique_ptr<JobRunner::Accepted> JobRunner::accept(Request request, Arrival arrival) {
  const JobSession::Terms terms{timeout_for(request), request.rebuild, memory_beside_budget(options_)};
  auto accepted = std::make_unique<Accepted>(*this, request.device);
  Device& device = accepted->admission.device();
  JobState state{.op = request.op,
                 .device = device.id,
                 .device_name = device.facts.name,
                 .inline_limit = request.inline_limit,
                 .arrived = arrival.began};

  accepted->terms = terms;
  accepted->keep = request.keep;
  if (fleet_.leaves_a_choice(request.device)) accepted->spare = request;
  accepted->task = clserve::bind(std::move(request), device.facts, budget_);
  state.inputs = accepted->task.inputs;
  state.stages = {{Stage::Name::Receive, false, arrival.began, arrival.received - arrival.began},
                  host_stage_since(Stage::Name::Decode, arrival.received)};
  accepted->job = std::make_shared<Job>(std::move(state));
  accepted->session.emplace(device, *accepted->job, budget_, stopping_, terms);
  history_.add(accepted->job);
  return accepted;
}

Seconds JobRunner::timeout_for(const Request& request) const {
  const Seconds timeout(request.timeout.value_or(options_.timeout.count()));
  if (timeout <= options_.timeout) return timeout;
  throw invalid("timeout",
                str::format("`timeout` can only lower the daemon's limit of {:g} s. For more, start the "
                            "daemon with a higher --timeout.",
                            options_.timeout.count()));
}

JobState JobRunner::execute(Accepted& accepted) {
  JobState ended;
  try {
    ended = succeed(accepted, run_somewhere(accepted));
  } catch (...) {
    std::string printed = accepted.session ? accepted.session->take_printed() : "";
    accepted.release();
    ended = accepted.job->fail(with_full_disk(current_problem()), std::move(printed));
  }
  accepted.job->charge_text(budget_);
  if (options_.on_job_end) options_.on_job_end(ended);
  return ended;
}

// A driver that cannot write its temporary files says only that the build failed, or aborts.
Problem JobRunner::with_full_disk(Problem problem) const {
  const bool suspect = problem.code == Code::BuildFailed || problem.code == Code::Crashed;
  if (suspect && Scratch::all_disks_full(options_.cache_dir)) {
    problem.detail += " The daemon's disks are full, which can also cause this: make room in /tmp.";
  }
  return problem;
}

Outcome JobRunner::run_somewhere(Accepted& accepted) {
  for (std::size_t tries = 1;; ++tries) {
    try {
      accepted.session->begin();
      return accepted.task.run(*accepted.session);
    } catch (const Problem& problem) {
      if (tries == fleet_.all().size() || !move_from_failed_device(accepted, problem)) throw;
    }
  }
}

bool JobRunner::move_from_failed_device(Accepted& accepted, const Problem& problem) {
  if (!accepted.spare || accepted.job->ended()) return false;
  // A user's kernel that was running may be what killed the device, and must not kill the next.
  if (accepted.spare->kernel && problem.code != Code::NoDevice) return false;
  if (accepted.admission.device().works() || !accepted.admission.move()) return false;

  Device& device = accepted.admission.device();
  accepted.job->move_to(device.id, device.facts.name);
  accepted.session.emplace(device, *accepted.job, budget_, stopping_, accepted.terms);
  accepted.task = clserve::bind(*accepted.spare, device.facts, budget_);
  return true;
}

JobState JobRunner::succeed(Accepted& accepted, Outcome outcome) {
  accepted.release();
  std::map<std::string, Array> to_store;
  for (Output& output : outcome.outputs) {
    if (!output.store.empty() && output.array.block) to_store[output.store] = output.array;
    if (!accepted.keep && !output.array.shape.empty())
      output.array.block = nullptr;  // it came only to be stored
  }
  return accepted.job->end([&](JobState& state) {
    if (!to_store.empty()) arrays_.put(to_store);  // in here, so that a cancelled job stores nothing
    state.status = JobStatus::Done;
    state.outcome = std::make_shared<const Outcome>(std::move(outcome));
    state.peak_gbs = accepted.admission.device().tuning.peak_gbs();
    if (state.progress) state.progress = 1;
  });
}

}  // namespace clserve
