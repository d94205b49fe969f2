#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "jobs/devices/device.hpp"
#include "jobs/job.hpp"

namespace clserve {

// One job's places in its device's queues, and the worker that they lead to. It keeps the job's status: until
// its first launch, a job is `queued` whenever it waits. Each `take` waits in a queue, and throws if the
// job is cancelled, the daemon stops first, or the device does not work.
class DeviceLease {
 public:
  // Takes the job's place in the queue.
  DeviceLease(Device& device, Job& job, const std::atomic<bool>& stopping, bool is_guest);
  ~DeviceLease();

  // The worker's build socket. The other places are given up meanwhile, so that others pass a slow build.
  void take_compiler();
  // Its run socket.
  void take_worker();
  // That, and the device.
  void take_device();
  // Both sockets, on a worker that has run no one else's code, until `release`.
  void take_alone();

  // The run socket, until `release`. Builds use it too, as waiting for the build socket could deadlock.
  void hold();
  // The job's launch has begun without waiting for the device, and others must now wait for it.
  void claim_device();
  void leave_compiler();
  // Gives up every place.
  void release();
  // The job's next plan joins the back of the queue. A job that holds its worker gives up only the device.
  void release_after_plan();
  // Some drivers allow one process at a time. False if the job is no guest.
  bool move_to_trusted_worker();

  // It was alive when the job last reached the front of a queue.
  const std::shared_ptr<WorkerProcess>& worker() const { return worker_; }
  WorkerSlot& slot() const { return *slot_; }
  WorkerSlot& other_slot() const { return is_guest() ? device_.trusted : device_.guest; }
  bool alone() const { return alone_; }
  bool holds() const { return holds_; }
  bool others_wait() const;

 private:
  using Place = std::optional<JobQueue::Place>;

  bool is_guest() const { return slot_ == &device_.guest; }
  void leave_device();
  void await_front(Place& place, JobQueue& queue, JobQueue::At at);
  void set_queued(bool queued);

  Device& device_;
  Job& job_;
  const std::atomic<bool>& stopping_;
  WorkerSlot* slot_;
  std::shared_ptr<WorkerProcess> worker_;

  // In the order in which they are taken.
  Place build_place_;
  Place return_place_;
  Place run_place_;
  Place device_place_;

  bool queued_ = false;
  bool begun_ = false;
  bool launched_ = false;
  bool returning_ = false;  // it last ran a whole plan
  bool alone_ = false;
  bool holds_ = false;
};

}  // namespace clserve
