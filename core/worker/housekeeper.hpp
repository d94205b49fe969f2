#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <mutex>
#include <optional>

#include "system/clock.hpp"
#include "worker/engine.hpp"
#include "worker/process.hpp"

namespace clserve {

// Does what no job should wait for: releases idle buffers and dropped programs, and saves built ones in
// pauses. Most drivers have a binary at hand. One that compiles lazily can take many seconds, and stalls
// every launch meanwhile, so there a forked copy of the worker does the saving.
class Housekeeper {
 public:
  explicit Housekeeper(Engine& engine) : engine_(engine) {}

  // No save begins while this lives.
  class Busy {
   public:
    explicit Busy(Housekeeper& housekeeper) : housekeeper_(housekeeper) { housekeeper_.begin_work(); }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() { housekeeper_.end_work(); }

   private:
    Housekeeper& housekeeper_;
  };

  // These three are for a caller that is Busy. The first waits only for a save in this very process, and
  // calls `pulse` meanwhile, since the wait is no part of a job's time limit. False if there was none.
  bool await_own_save(const cl::Checkpoint& pulse);
  void finish_saving();
  void abandon_saving();

  [[noreturn]] void run();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void begin_work();
  void end_work();
  bool begin_save(Lock& lock);
  void reap_saver(bool wait);
  void drop_saver();

  Engine& engine_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int at_work_ = 0;
  Time last_work_ = Clock::now();
  bool asleep_ = false;
  // Releasing it would delete the files that are being read.
  std::optional<cl::ProgramCache::Unsaved> saving_;
  std::optional<BackgroundCopy> saver_;
};

}  // namespace clserve
