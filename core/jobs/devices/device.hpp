#pragma once

#include "jobs/devices/worker_slot.hpp"
#include "jobs/discovery/search.hpp"
#include "ops/tuning.hpp"

namespace clserve {

// One OpenCL device, its workers, and the jobs that wait for it.
class Device {
 public:
  Device(std::uint32_t number, const FoundDevice& found, const std::string& cache_dir, Seconds timeout,
         const SandboxOptions& sandbox_options);

  // "device 0 (Mali-G610)"
  std::string name() const;
  bool failed() const { return trusted.supervisor.state() == DeviceState::Failed; }
  // Starts it if need be.
  bool works();
  DeviceStatus status() const;

  // What holds for users' kernels. Nothing until the guest has been tried.
  std::optional<Sandbox> sandbox() const;
  void try_guest();
  // Throws forbidden if a sandbox is required, and leaves files or the network open.
  void check_sandbox();

  std::vector<CachedProgram> programs();
  void clear_programs();
  // Has waiting jobs look again whether they should go on.
  void wake(std::uint64_t job);
  void wake_all();

  const std::uint32_t id;
  const DeviceFacts facts;
  const std::string remote;  // its address, if it is on another machine
  const bool sandbox_is_required;
  const bool sandbox_is_tried;
  const bool is_sanitizer;  // it runs only users' kernels, in place of the device whose id it has
  Tuning tuning;
  // Runs clserve's own kernels. Its run queue is also the device's: a guest's launches wait in it too.
  WorkerSlot trusted;
  // Runs users' kernels, from the first of them on.
  WorkerSlot guest;
  std::atomic<std::uint64_t> unfinished_jobs = 0;
  std::atomic<std::uint64_t> queued_jobs = 0;  // those of them whose status is `queued`
};

}  // namespace clserve
