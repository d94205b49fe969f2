#pragma once

#include <condition_variable>
#include <mutex>

#include "worker/engine.hpp"

namespace clserve {

// Does what no job should wait for: saves built programs, and releases idle buffers. It prefers the pauses
// between jobs, since PoCL compiles in order to save, which would disturb their timing.
class Housekeeper {
 public:
  explicit Housekeeper(Engine& engine) : engine_(engine) {}

  // Marks the worker as busy for as long as it lives.
  class Busy {
   public:
    explicit Busy(Housekeeper& housekeeper) : housekeeper_(housekeeper) { housekeeper_.begin_work(); }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() { housekeeper_.end_work(); }

   private:
    Housekeeper& housekeeper_;
  };

  [[noreturn]] void run();

 private:
  void begin_work();
  void end_work();
  Clock::duration quiet_time();
  void sleep_until_needed();

  Engine& engine_;
  std::mutex mutex_;
  std::condition_variable needed_;
  int at_work_ = 0;
  Time last_work_ = Clock::now();
};

}  // namespace clserve
