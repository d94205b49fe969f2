#include "jobs/supervision/supervisor.hpp"

#include <cmath>

#include "jobs/doctor/sandbox_finding.hpp"
#include "system/log.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr auto poll_interval = std::chrono::milliseconds(200);
constexpr Seconds healthy_uptime{10};
constexpr std::uint32_t immediate_retries = 3;
constexpr Seconds longest_back_off{60};
// PoCL keeps a few mappings for every program that it has run, and a process may have only some 65,000.
constexpr std::uint64_t most_builds = 1000;
constexpr std::uint64_t most_builds_while_busy = 2000;  // its jobs then run again

}  // namespace

Supervisor::Supervisor(std::string name, Starter starter)
    : name_(std::move(name)), starter_(std::move(starter)), thread_([this] { supervise(); }) {}

Supervisor::~Supervisor() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
  if (worker_) worker_->stop();
}

std::shared_ptr<WorkerProcess> Supervisor::worker() {
  Lock lock(mutex_);
  // A guest that failed is tried again only for a job, or it could take a device that allows one process
  // just as the trusted worker restarts.
  if (starter_.is_guest() && Clock::now() >= next_start_) failure_.clear();
  wanted_ = !starter_.is_guest() || failure_.empty();
  while (!worker_ || !worker_->alive()) {
    if (!failure_.empty()) {
      throw Problem(Code::NoDevice,
                    str::format("The {} does not work: {} It is tried again from time to time; "
                                "GET /v1/doctor says more.",
                                name_, failure_));
    }
    changed_.notify_all();
    changed_.wait_for(lock, poll_interval);
  }
  return worker_;
}

std::shared_ptr<WorkerProcess> Supervisor::running_worker() const {
  const Lock lock(mutex_);
  return worker_ && worker_->alive() ? worker_ : nullptr;
}

void Supervisor::replace(const std::shared_ptr<WorkerProcess>& worker, std::string_view why) {
  worker->kill();
  const Lock lock(mutex_);
  if (worker != worker_ || std::exchange(replacing_, true)) return;
  log::warning(str::format("restarting the worker of {}: it {}", name_, why));
  changed_.notify_all();
}

void Supervisor::track_lasting_blocks(const Plan& plan) {
  const auto track = [&](const auto& end) {
    if (!end || !end->lasting) return;
    const Lock lock(mutex_);
    const Block::Names& names = end->block->names();
    for (const auto& identity : {names.pages, names.content}) lasting_.emplace(identity->number, identity);
  };
  for (const Buffer& buffer : plan.buffers) {
    track(buffer.source);
    track(buffer.destination);
  }
}

DeviceState Supervisor::state() const {
  const Lock lock(mutex_);
  if (!failure_.empty()) return DeviceState::Failed;
  if (worker_ && worker_->alive()) return DeviceState::Ready;
  return starts_ == 0 ? DeviceState::Idle : DeviceState::Restarting;
}

std::optional<Sandbox> Supervisor::sandbox() const {
  const Lock lock(mutex_);
  return sandbox_;
}

void Supervisor::describe(DeviceStatus& status) const {
  status.state = state();
  const Lock lock(mutex_);
  // A death counts at once, so that a client who has just been told of a crash sees it here.
  status.restarts = worker_ && worker_->alive() ? starts_ - 1 : starts_;
  status.startup = startup_;
  status.failure = failure_;
}

void Supervisor::supervise() {
  Lock lock(mutex_);
  while (!stopping_) {
    if (worker_) look_after_worker(lock);
    if (!worker_ && wanted_ && Clock::now() >= next_start_) {
      start_worker(lock);
    } else if (!stopping_ && !replacing_) {
      changed_.wait_for(lock, poll_interval);
    }
  }
}

void Supervisor::start_worker(Lock& lock) {
  lock.unlock();
  Starter::Started started;
  std::string failure;
  bool worth_retrying = false;
  try {
    started = starter_.start([this] { return stopping_.load(); });
  } catch (const StartFailure& failed) {
    failure = failed.what();
    worth_retrying = failed.worth_retrying;
  }
  lock.lock();

  if (started.worker) {
    log::debug(str::format("{} is ready", name_));
    if (started.sandbox && starts_ == 0) {
      const Finding finding = sandbox_finding("the " + name_, *started.sandbox);
      log::write(finding.level == Finding::Level::Info ? log::Level::Info : log::Level::Warning,
                 finding.message);
    }
    worker_ = std::move(started.worker);
    startup_ = std::move(started.stages);
    sandbox_ = std::move(started.sandbox);
    started_at_ = Clock::now();
    failure_.clear();
    ++starts_;
  } else if (!stopping_) {
    if (!worth_retrying) retries_ = std::max(retries_, immediate_retries);
    back_off();
    if (retries_ > immediate_retries && std::exchange(failure_, failure) != failure) {
      log::error(str::format("{} does not work: {}", name_, failure));
    }
    if (starter_.is_guest() && !failure_.empty()) wanted_ = false;
  }
  changed_.notify_all();
}

void Supervisor::look_after_worker(Lock& lock) {
  std::shared_ptr<WorkerProcess> worker = worker_;
  protocol::Forget gone;
  if (worker->alive()) {
    std::erase_if(lasting_, [&](const auto& entry) {
      if (entry.second.expired()) gone.blocks.push_back(entry.first);
      return !gone.blocks.empty() && gone.blocks.back() == entry.first;
    });
  } else {
    const bool explained = std::exchange(replacing_, false);
    if (!explained) log::warning(str::format("restarting the worker of {}: it has died", name_));
    if (explained || Clock::now() - started_at_ > healthy_uptime) {
      retries_ = 0;
    } else {
      back_off();
    }
    worker_.reset();
  }
  // Under the lock, so that no job takes it meanwhile.
  const bool is_idle = worker_.use_count() == 2;
  const bool worn_out = worker_ && worker->builds() >= (is_idle ? most_builds : most_builds_while_busy);
  if (worn_out) worker->kill();
  lock.unlock();
  if (worn_out) replace(worker, "has built so many programs that its driver may have grown");
  worker->drain_errors();
  if (worker->guest_cache) worker->guest_cache->collect();
  if (!gone.blocks.empty()) worker->tell(gone);
  if (worker->scratch().is_spoiled())
    replace(worker, "can no longer write in the folder that it compiles in");
  worker.reset();  // reaps a dead one
  lock.lock();
}

void Supervisor::back_off() {
  if (++retries_ <= immediate_retries) return;
  const int doublings = static_cast<int>(std::min(retries_ - immediate_retries, 10U));
  next_start_ = after(std::min(Seconds(std::ldexp(0.125, doublings)), longest_back_off));
}

}  // namespace clserve
