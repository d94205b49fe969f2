#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

#include "system/clock.hpp"

namespace clserve {

// A queue for something that serves one job at a time. The first place in it is being served.
class JobQueue {
  struct Waiter {
    std::uint64_t job = 0;
    std::condition_variable wake;
  };

 public:
  enum class At { Back, Front };

  // A job's place, for as long as this lives.
  class Place {
   public:
    Place(JobQueue& queue, std::uint64_t job, At at);
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place();

    bool is_first() const;
    // Waits until it is first. `check` may throw to end the wait; it is called again after each `wake`.
    void await_front(const std::function<void()>& check);

   private:
    JobQueue& queue_;
    std::list<Waiter>::iterator waiter_;
  };

  void wake(std::uint64_t job);
  void wake_all();
  std::size_t length() const;
  // For which some job has been served, up to now.
  Seconds busy_time() const;

 private:
  mutable std::mutex mutex_;
  std::list<Waiter> waiters_;
  Time busy_since_;
  Clock::duration busy_before_{};
};

}  // namespace clserve
