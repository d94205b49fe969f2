#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "jobs/line.hpp"
#include "jobs/supervision/supervisor.hpp"

namespace clserve {

// One of a device's two workers, across its restarts, and the jobs that wait for it.
class WorkerSlot {
 public:
  // `name` is for the log.
  WorkerSlot(std::string name, const Starter& starter);

  // None of these three starts the worker.
  std::vector<CachedProgram> programs();
  void clear_programs();
  // Has it release device memory until `bytes` more fit. False if it released none.
  bool make_room(std::uint64_t bytes);

  void wake(std::uint64_t job);
  void wake_all();

  Supervisor supervisor;
  Line run_line;
  Line build_line;
  // Jobs that come back for another turn join the run line one at a time, so a new job waits for only one.
  Line return_line;

 private:
  template <class Expected>
  Expected ask_if_running(const protocol::Question& question);

  const Seconds patience_;
  std::mutex control_mutex_;
};

}  // namespace clserve
