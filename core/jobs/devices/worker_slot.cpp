#include "jobs/devices/worker_slot.hpp"

namespace clserve {

WorkerSlot::WorkerSlot(std::string name, const Starter& starter)
    : supervisor(std::move(name), starter), patience_(starter.patience()) {}

std::vector<CachedProgram> WorkerSlot::programs() {
  return ask_if_running<protocol::Programs>(protocol::ListPrograms{}).programs;
}

void WorkerSlot::clear_programs() {
  ask_if_running<protocol::Done>(protocol::ClearPrograms{});
  if (const auto worker = supervisor.running_worker(); worker && worker->guest_cache)
    worker->guest_cache->forget();
}

bool WorkerSlot::make_room(std::uint64_t bytes) {
  return ask_if_running<protocol::RoomMade>(protocol::MakeRoom{bytes}).freed_any;
}

void WorkerSlot::wake(std::uint64_t job) {
  for (JobQueue* queue : {&run_queue, &build_queue, &return_queue}) queue->wake(job);
}

void WorkerSlot::wake_all() {
  for (JobQueue* queue : {&run_queue, &build_queue, &return_queue}) queue->wake_all();
}

// A worker that is not running, or dies, holds nothing.
template <class Expected>
Expected WorkerSlot::ask_if_running(const protocol::Question& question) {
  const std::lock_guard lock(control_mutex_);
  const auto worker = supervisor.running_worker();
  if (!worker) return {};
  try {
    return worker->expect<Expected>(worker->ask(WorkerProcess::Socket::Control, question, {patience_}));
  } catch (const WorkerLost& lost) {
    supervisor.replace(worker, lost.what());
    return {};
  }
}

}  // namespace clserve
