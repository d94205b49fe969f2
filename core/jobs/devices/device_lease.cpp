#include "jobs/devices/device_lease.hpp"

namespace clserve {

DeviceLease::DeviceLease(Device& device, Job& job, const std::atomic<bool>& stopping, bool is_guest)
    : device_(device), job_(job), stopping_(stopping), slot_(is_guest ? &device.guest : &device.trusted) {
  if (is_guest) device_.check_sandbox();
  run_place_.emplace(slot_->run_queue, job_.number(), JobQueue::At::Back);
  set_queued(true);
}

DeviceLease::~DeviceLease() {
  if (queued_) --device_.queued_jobs;
}

void DeviceLease::take_compiler() {
  if (holds_) return device_place_.reset();
  if (!begun_) take_worker();  // it may not pass the jobs that came before it
  leave_device();
  returning_ = false;
  await_front(build_place_, slot_->build_queue, JobQueue::At::Back);
}

// A job that only stepped aside, for a build or for work on the host, goes back to the front.
void DeviceLease::take_worker() {
  if (holds_) return;
  if (returning_ && !alone_) await_front(return_place_, slot_->return_queue, JobQueue::At::Back);
  await_front(run_place_, slot_->run_queue, returning_ ? JobQueue::At::Back : JobQueue::At::Front);
}

void DeviceLease::take_device() {
  take_worker();
  if (is_guest() && !device_place_) await_front(device_place_, device_.trusted.run_queue, JobQueue::At::Back);
}

void DeviceLease::take_alone() {
  returning_ = false;
  await_front(build_place_, slot_->build_queue, JobQueue::At::Front);
  take_worker();
  if (worker_->ran_users_code_besides(job_.number()))
    slot_->supervisor.replace(worker_, "has run others' code");
  alone_ = true;
}

void DeviceLease::hold() {
  take_worker();
  return_place_.reset();
  holds_ = true;
}

void DeviceLease::claim_device() {
  if (is_guest() && !device_place_)
    device_place_.emplace(device_.trusted.run_queue, job_.number(), JobQueue::At::Front);
}

void DeviceLease::leave_compiler() {
  if (!alone_) build_place_.reset();
}

void DeviceLease::leave_device() {
  device_place_.reset();
  if (!alone_) run_place_.reset();
  return_place_.reset();
}

void DeviceLease::release() {
  alone_ = holds_ = false;
  leave_device();
  leave_compiler();
  worker_.reset();
}

void DeviceLease::release_after_plan() {
  holds_ ? device_place_.reset() : release();
  launched_ = returning_ = true;
}

bool DeviceLease::move_to_trusted_worker() {
  if (!is_guest() || device_.is_sanitizer || device_.guest.supervisor.state() != DeviceState::Failed)
    return false;
  // Not if the guest has had a sandbox, which a kernel could then leave by keeping it from starting again.
  if (const auto sandbox = device_.guest.supervisor.sandbox(); sandbox && !sandbox->is_empty()) return false;
  release();
  slot_ = &device_.trusted;
  return true;
}

bool DeviceLease::others_wait() const {
  if (holds_) return is_guest() && device_.trusted.run_queue.length() > 1;
  return device_.trusted.run_queue.length() > 1 || slot_->run_queue.length() > 1 ||
         slot_->return_queue.length() > 1;
}

void DeviceLease::await_front(Place& place, JobQueue& queue, JobQueue::At at) {
  const Time start = Clock::now();
  if (!place) place.emplace(queue, job_.number(), at);
  if (!launched_ && !place->is_first()) set_queued(true);
  place->await_front([&] {
    if (job_.ended()) throw Problem(Code::Cancelled, "The job was cancelled.");
    if (stopping_ && !begun_) {
      throw Problem(Code::ShuttingDown,
                    "The daemon is stopping, and this job had not begun. Send it again later.");
    }
  });
  // Where only one process can have the device, that must be the trusted one.
  if (is_guest() && !begun_ && !device_.is_sanitizer) device_.trusted.supervisor.worker();
  if (!holds_) worker_ = slot_->supervisor.worker();
  begun_ = true;
  set_queued(false);
  job_.record(host_stage_since(Stage::Name::Queue, start));
}

void DeviceLease::set_queued(bool queued) {
  if (std::exchange(queued_, queued) == queued) return;
  queued ? ++device_.queued_jobs : --device_.queued_jobs;
  job_.update([&](JobState& state) { state.status = queued ? JobStatus::Queued : JobStatus::Running; });
}

}  // namespace clserve
