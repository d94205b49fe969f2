#include "worker/housekeeper.hpp"

#include "protocol/messages.hpp"

namespace clserve {
namespace {

constexpr auto round_interval = std::chrono::milliseconds(100);
constexpr auto pause_before_saving = std::chrono::milliseconds(500);  // longer than a script's between jobs
constexpr auto idle_buffer_life = std::chrono::seconds(1);
constexpr Seconds longest_own_save{20};  // past it, the job's deadline ends a worker whose driver hangs
constexpr std::chrono::seconds longest_forked_save{300};

}  // namespace

void Housekeeper::run() {
  Lock lock(mutex_);
  while (true) {
    reap_saver(false);
    const bool paused = at_work_ == 0 && Clock::now() - last_work_ > pause_before_saving;
    if (paused && !saving_ && begin_save(lock)) continue;
    // An idle worker should not keep a phone awake.
    asleep_ = paused && !saving_ && !engine_.memory.has_large_idle();
    changed_.wait(lock, [&] { return !asleep_; });
    changed_.wait_for(lock, round_interval);
    lock.unlock();
    engine_.memory.release_idle(Clock::now() - idle_buffer_life);
    engine_.programs.release_retired();
    lock.lock();
  }
}

bool Housekeeper::begin_save(Lock& lock) {
  saving_ = engine_.programs.take_unsaved(cl::ProgramCache::Which::Recent);
  if (!saving_) return false;
  const auto save = [&, program = *saving_] { engine_.programs.save(program); };
  if (engine_.device.compiles_lazily()) {
    // No thread is in the driver now, so the copy finds none of its locks taken.
    saver_.emplace(save, longest_forked_save);
    return true;
  }
  lock.unlock();
  save();
  lock.lock();
  saving_.reset();
  changed_.notify_all();
  return true;
}

void Housekeeper::reap_saver(bool wait) {
  if (saver_ && saver_->has_ended(wait)) drop_saver();
}

void Housekeeper::drop_saver() {
  saver_.reset();
  saving_.reset();
}

bool Housekeeper::await_own_save(const cl::Checkpoint& pulse) {
  const Time deadline = after(longest_own_save);
  Lock lock(mutex_);
  bool waited = false;
  for (; saving_ && !saver_; waited = true) {
    changed_.wait_for(lock, protocol::pulse_interval);
    if (Clock::now() < deadline) pulse();
  }
  return waited;
}

void Housekeeper::finish_saving() {
  await_own_save([] {});
  engine_.programs.save_all();
  const Lock lock(mutex_);
  reap_saver(true);
}

void Housekeeper::abandon_saving() {
  await_own_save([] {});
  const Lock lock(mutex_);
  if (saver_) drop_saver();
}

void Housekeeper::begin_work() {
  const Lock lock(mutex_);
  ++at_work_;
}

void Housekeeper::end_work() {
  const Lock lock(mutex_);
  --at_work_;
  last_work_ = Clock::now();
  if (std::exchange(asleep_, false)) changed_.notify_all();
}

}  // namespace clserve
