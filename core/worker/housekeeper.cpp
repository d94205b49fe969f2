#include "worker/housekeeper.hpp"

#include <utility>

#include "protocol/messages.hpp"

namespace clserve {
namespace {

using Which = cl::ProgramCache::Which;

constexpr auto round_interval = std::chrono::milliseconds(100);
constexpr auto pause_before_saving = std::chrono::milliseconds(500);  // longer than a script's between jobs
constexpr auto idle_buffer_life = std::chrono::seconds(1);
constexpr Seconds longest_urgent_saving{3};
constexpr Seconds longest_sound_save{20};  // past it, the job's deadline ends a worker whose compiler hangs

}  // namespace

void Housekeeper::run() {
  Lock lock(mutex_);
  while (true) {
    const bool paused = at_work_ == 0 && Clock::now() - last_work_ > pause_before_saving;
    if (urgent_ || (paused && engine_.programs.has_unsaved(Which::Recent))) {
      save(lock);
      continue;
    }
    asleep_ = paused && !engine_.memory.has_large_idle();  // an idle worker should not keep a phone awake
    changed_.wait(lock, [&] { return !asleep_ || urgent_; });
    changed_.wait_for(lock, round_interval, [&] { return urgent_; });
    lock.unlock();
    engine_.memory.release_idle(Clock::now() - idle_buffer_life);
    lock.lock();
  }
}

void Housekeeper::save(Lock& lock) {
  const bool urgent = std::exchange(urgent_, false);
  saving_ = true;
  lock.unlock();
  if (urgent) {
    const Time deadline = after(longest_urgent_saving);
    while (Clock::now() < deadline && engine_.programs.save_one(Which::Proven)) continue;
  } else {
    engine_.programs.save_one(Which::Recent);
  }
  lock.lock();
  saving_ = false;
  changed_.notify_all();
}

void Housekeeper::save_proven_now() {
  const Lock lock(mutex_);
  urgent_ = engine_.programs.has_unsaved(Which::Proven);
  if (urgent_) changed_.notify_all();
}

void Housekeeper::await_saves(const cl::Checkpoint& pulse) {
  const Time deadline = after(longest_sound_save);
  Lock lock(mutex_);
  while (saving_ || urgent_) {
    changed_.wait_for(lock, protocol::pulse_interval);
    if (Clock::now() < deadline) pulse();
  }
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
