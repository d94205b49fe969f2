#pragma once

#include <condition_variable>
#include <thread>

#include "jobs/devices/device_status.hpp"
#include "jobs/supervision/starter.hpp"

namespace clserve {

// Keeps one device's worker alive from its first use on, on a thread of its own.
class Supervisor {
 public:
  // `name` is for the log.
  Supervisor(std::string name, Starter starter);
  ~Supervisor();

  // A live worker, started or awaited if need be. Throws no_device if there can be none.
  std::shared_ptr<WorkerProcess> worker();
  // The worker, if one is alive now.
  std::shared_ptr<WorkerProcess> running_worker() const;
  // Kills the worker and starts another at once. Unlike an unexplained death, this causes no back-off.
  void replace(const std::shared_ptr<WorkerProcess>& worker, std::string_view why);

  // The worker is told when one of the plan's lasting blocks is gone.
  void track_lasting_blocks(const Plan& plan);

  DeviceState state() const;
  // A guest's, once that is known. It never changes.
  std::optional<Sandbox> sandbox() const;
  // Fills in state, restarts, startup and failure.
  void describe(DeviceStatus& status) const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  void supervise();
  void start_worker(Lock& lock);
  void look_after_worker(Lock& lock);
  void back_off();

  const std::string name_;
  Starter starter_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<WorkerProcess> worker_;
  bool replacing_ = false;
  bool wanted_ = false;
  std::atomic<bool> stopping_ = false;
  std::uint64_t starts_ = 0;
  std::uint32_t retries_ = 0;  // after failed starts and unexplained early deaths, in a row
  Time started_at_;
  Time next_start_;
  std::vector<StartupStage> startup_;
  std::string failure_;
  std::optional<Sandbox> sandbox_ = starter_.foreseen_sandbox();
  std::map<std::uint64_t, std::weak_ptr<const Identity>> lasting_;
  std::thread thread_;
};

}  // namespace clserve
