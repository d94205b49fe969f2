#include "jobs/line.hpp"

namespace clserve {

Line::Place::Place(Line& line, std::uint64_t job, At at) : line_(line) {
  const std::lock_guard lock(line_.mutex_);
  std::list<Waiter>& waiters = line_.waiters_;
  if (waiters.empty()) line_.busy_since_ = Clock::now();
  // Even the front is behind whoever has the turn.
  waiter_ = waiters.emplace(at == At::Front && !waiters.empty() ? std::next(waiters.begin()) : waiters.end());
  waiter_->job = job;
}

Line::Place::~Place() {
  const std::lock_guard lock(line_.mutex_);
  const bool had_turn = waiter_ == line_.waiters_.begin();
  line_.waiters_.erase(waiter_);
  if (line_.waiters_.empty()) line_.busy_before_ += Clock::now() - line_.busy_since_;
  if (had_turn && !line_.waiters_.empty()) line_.waiters_.front().wake.notify_one();
}

bool Line::Place::has_turn() const {
  const std::lock_guard lock(line_.mutex_);
  return waiter_ == line_.waiters_.begin();
}

void Line::Place::await_turn(const std::function<void()>& check) {
  std::unique_lock lock(line_.mutex_);
  waiter_->wake.wait(lock, [&] {
    check();
    return waiter_ == line_.waiters_.begin();
  });
}

void Line::wake(std::uint64_t job) {
  const std::lock_guard lock(mutex_);
  for (Waiter& waiter : waiters_) {
    if (waiter.job == job) waiter.wake.notify_one();
  }
}

void Line::wake_all() {
  const std::lock_guard lock(mutex_);
  for (Waiter& waiter : waiters_) waiter.wake.notify_one();
}

Seconds Line::busy_time() const {
  const std::lock_guard lock(mutex_);
  return waiters_.empty() ? busy_before_ : busy_before_ + (Clock::now() - busy_since_);
}

std::size_t Line::length() const {
  const std::lock_guard lock(mutex_);
  return waiters_.size();
}

}  // namespace clserve
