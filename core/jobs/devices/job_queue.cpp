#include "jobs/devices/job_queue.hpp"

namespace clserve {

JobQueue::Place::Place(JobQueue& queue, std::uint64_t job, At at) : queue_(queue) {
  const std::lock_guard lock(queue_.mutex_);
  std::list<Waiter>& waiters = queue_.waiters_;
  if (waiters.empty()) queue_.busy_since_ = Clock::now();
  // Even the front is behind whoever is being served.
  waiter_ = waiters.emplace(at == At::Front && !waiters.empty() ? std::next(waiters.begin()) : waiters.end());
  waiter_->job = job;
}

JobQueue::Place::~Place() {
  const std::lock_guard lock(queue_.mutex_);
  const bool was_first = waiter_ == queue_.waiters_.begin();
  queue_.waiters_.erase(waiter_);
  if (queue_.waiters_.empty()) queue_.busy_before_ += Clock::now() - queue_.busy_since_;
  if (was_first && !queue_.waiters_.empty()) queue_.waiters_.front().wake.notify_one();
}

bool JobQueue::Place::is_first() const {
  const std::lock_guard lock(queue_.mutex_);
  return waiter_ == queue_.waiters_.begin();
}

void JobQueue::Place::await_front(const std::function<void()>& check) {
  std::unique_lock lock(queue_.mutex_);
  waiter_->wake.wait(lock, [&] {
    check();
    return waiter_ == queue_.waiters_.begin();
  });
}

void JobQueue::wake(std::uint64_t job) {
  const std::lock_guard lock(mutex_);
  for (Waiter& waiter : waiters_) {
    if (waiter.job == job) waiter.wake.notify_one();
  }
}

void JobQueue::wake_all() {
  const std::lock_guard lock(mutex_);
  for (Waiter& waiter : waiters_) waiter.wake.notify_one();
}

Seconds JobQueue::busy_time() const {
  const std::lock_guard lock(mutex_);
  return waiters_.empty() ? busy_before_ : busy_before_ + (Clock::now() - busy_since_);
}

std::size_t JobQueue::length() const {
  const std::lock_guard lock(mutex_);
  return waiters_.size();
}

}  // namespace clserve
