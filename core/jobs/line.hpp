#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

#include "system/clock.hpp"

namespace clserve {

// A queue for something that serves one job at a time. The turn belongs to the first place in it.
class Line {
  struct Waiter {
    std::uint64_t job = 0;
    std::condition_variable wake;
  };

 public:
  enum class At { Back, Front };

  // A job's place, for as long as this lives.
  class Place {
   public:
    Place(Line& line, std::uint64_t job, At at);
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place();

    bool has_turn() const;
    // Waits for the turn. `check` may throw to end the wait; it is called again after each `wake`.
    void await_turn(const std::function<void()>& check);

   private:
    Line& line_;
    std::list<Waiter>::iterator waiter_;
  };

  void wake(std::uint64_t job);
  void wake_all();
  std::size_t length() const;
  // For which some job has had the turn, up to now.
  Seconds busy_time() const;

 private:
  mutable std::mutex mutex_;
  std::list<Waiter> waiters_;
  Time busy_since_;
  Clock::duration busy_before_{};
};

}  // namespace clserve
