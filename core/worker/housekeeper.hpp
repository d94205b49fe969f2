#pragma once

#include <condition_variable>
#include <mutex>

#include "worker/engine.hpp"

namespace clserve {

// Does in the pauses between jobs what none should wait for: saves built programs, and releases idle buffers.
// To give a binary PoCL compiles again, which stalls every launch and can abort one that is under way.
class Housekeeper {
 public:
  explicit Housekeeper(Engine& engine) : engine_(engine) {}

  // No save begins while this lives, unless `save_proven_now` asks for it.
  class Busy {
   public:
    explicit Busy(Housekeeper& housekeeper) : housekeeper_(housekeeper) { housekeeper_.begin_work(); }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() { housekeeper_.end_work(); }

   private:
    Housekeeper& housekeeper_;
  };

  // Before a kernel that may crash the worker, so that the next one need not build what others use.
  void save_proven_now();
  // Calls `pulse` meanwhile, since the wait is no part of a job's time limit.
  void await_saves(const cl::Checkpoint& pulse);

  [[noreturn]] void run();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void begin_work();
  void end_work();
  void save(Lock& lock);

  Engine& engine_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int at_work_ = 0;
  Time last_work_ = Clock::now();
  bool asleep_ = false;
  bool urgent_ = false;
  bool saving_ = false;
};

}  // namespace clserve
