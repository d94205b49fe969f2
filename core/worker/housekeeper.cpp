#include "worker/housekeeper.hpp"

#include <thread>

namespace clserve {
namespace {

constexpr auto round_interval = std::chrono::milliseconds(25);
constexpr auto short_pause = std::chrono::milliseconds(10);
constexpr auto long_pause = std::chrono::milliseconds(500);
constexpr auto longest_without_saving = std::chrono::seconds(5);
constexpr auto idle_buffer_life = std::chrono::seconds(1);

}  // namespace

void Housekeeper::run() {
  using Which = cl::ProgramCache::Which;
  Time last_save = Clock::now();
  while (true) {
    std::this_thread::sleep_for(round_interval);
    engine_.memory.release_idle(Clock::now() - idle_buffer_life);
    const Clock::duration quiet = quiet_time();
    if (quiet > short_pause || Clock::now() - last_save > longest_without_saving) {
      engine_.programs.save_one(quiet > long_pause ? Which::All : Which::ThatHaveRun);
      last_save = Clock::now();
    }
    if (quiet > long_pause) {
      sleep_until_needed();
      last_save = Clock::now();
    }
  }
}

void Housekeeper::begin_work() {
  const std::lock_guard lock(mutex_);
  ++at_work_;
}

void Housekeeper::end_work() {
  const std::lock_guard lock(mutex_);
  --at_work_;
  last_work_ = Clock::now();
  needed_.notify_one();  // costs nothing while jobs keep coming, as nobody waits then
}

Clock::duration Housekeeper::quiet_time() {
  const std::lock_guard lock(mutex_);
  return at_work_ > 0 ? Clock::duration::zero() : Clock::now() - last_work_;
}

// An idle worker should not keep a phone awake.
void Housekeeper::sleep_until_needed() {
  std::unique_lock lock(mutex_);
  if (!engine_.programs.has_unsaved() && !engine_.memory.has_large_idle()) needed_.wait(lock);
}

}  // namespace clserve
