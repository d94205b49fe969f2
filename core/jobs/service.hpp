#pragma once

#include <functional>
#include <memory>

#include "jobs/devices/device_status.hpp"
#include "jobs/doctor/diagnosis.hpp"
#include "jobs/job_state.hpp"
#include "jobs/stored/array_store.hpp"
#include "model/requests/request.hpp"

namespace clserve {

struct ServiceOptions {
  std::string device;
  std::string cache_dir;
  std::string data_dir;
  std::string opencl_library;
  std::vector<std::string> driver_env;
  SandboxOptions sandbox;
  std::uint64_t max_memory = std::uint64_t{1} << 30;
  std::uint64_t max_descriptors = Budget::unlimited;
  std::uint64_t machine_memory = Budget::unlimited;  // for the daemon and its workers together
  std::uint64_t max_queue = 1024;
  Seconds timeout{30};
  std::function<void(const JobState&)> on_job_end;  // on the job's thread; must not call the service
};

// How a request arrived.
struct Arrival {
  Time began;                   // its first byte
  Time received;                // its last
  bool has_conditions = false;  // If-Match or If-None-Match, which no stored array is checked against
};

struct DeviceProgram {
  std::uint32_t device = 0;
  CachedProgram program;
};

// clserve without its HTTP. Safe for any thread; whatever fails throws a Problem.
class Service {
 public:
  // Finds the devices, and returns once the default one has started or failed.
  explicit Service(ServiceOptions options);
  ~Service();

  // Refuses new jobs, fails waiting ones with shutting_down, and returns when the running ones have ended.
  void stop();

  Budget& budget();
  ArrayStore& arrays();
  // Null without a data folder.
  const disk::Folder* folder() const;
  // Whether a job that has not ended will store this name.
  bool will_store(const std::string& name) const;

  // Keeps descriptors for this many connections from now on. False if they cannot be spared. For one thread
  // at a time.
  bool provide_for_connections(std::uint64_t count);

  std::vector<DeviceStatus> devices() const;
  // Throws no_device, with the diagnosis, unless the default device is usable; or shutting_down.
  void check_ready() const;
  // Starts every device that has not been tried yet.
  Diagnosis diagnose();

  std::vector<DeviceProgram> programs();
  void clear_programs();

  // Both throw if the request is refused. `run` returns the ended job, `start` the queued one.
  JobState run(Request request, Arrival arrival);
  JobState start(Request request, Arrival arrival);

  // Newest first, until `look` returns false. It must not call the service.
  void each_job(const std::function<bool(const JobState&)>& look) const;
  // Waits at most `patience` for the job to end. One that has ended then counts as fetched.
  JobState job(const std::string& id, Seconds patience = {}) const;
  // Nothing if there is no such job.
  std::optional<std::uint64_t> caller_of(const std::string& id) const;
  // Does nothing to a job that has ended.
  void cancel_job(const std::string& id);
  // Cancels a job that has not ended; forgets one that has.
  void remove_job(const std::string& id);
  // For one that has ended, and may be forgotten already.
  void forget_job(const std::string& id);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace clserve
