#pragma once

#include "jobs/discovery/search.hpp"
#include "jobs/line.hpp"
#include "jobs/supervision/supervisor.hpp"
#include "ops/tuning.hpp"

namespace clserve {

// One OpenCL device, its worker, and the jobs that wait for it.
class Device {
 public:
  Device(std::uint32_t number, const FoundDevice& found, const std::string& cache_dir, Seconds timeout);

  // "device 0 (Mali-G610)"
  std::string name() const;
  bool failed() const { return supervisor.state() == DeviceState::Failed; }
  // Starts it if need be.
  bool works();
  DeviceStatus status() const;

  std::vector<CachedProgram> programs();
  void clear_programs();

  const std::uint32_t id;
  const DeviceFacts facts;
  const std::string remote;  // its address, if it is on another machine
  Tuning tuning;
  Supervisor supervisor;
  Line run_line;
  Line build_line;
  std::atomic<std::uint64_t> unfinished_jobs = 0;
  std::atomic<std::uint64_t> queued_jobs = 0;  // those of them that have not had a turn yet

 private:
  template <class Expected>
  std::optional<Expected> ask_running_worker(const protocol::Question& question);

  const Seconds patience_;
  std::mutex control_mutex_;
};

}  // namespace clserve
