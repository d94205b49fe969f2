#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "jobs/devices/job_queue.hpp"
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
  JobQueue run_queue;
  JobQueue build_queue;
  // Jobs that come back for more join the run queue one at a time, so a new job waits for only one.
  JobQueue return_queue;

 private:
  template <class Expected>
  Expected ask_if_running(const protocol::Question& question);

  const Seconds patience_;
  std::mutex control_mutex_;
};

}  // namespace clserve
