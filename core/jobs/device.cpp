#include "jobs/device.hpp"

#include "system/str.hpp"

namespace clserve {
namespace {

// A low --timeout is meant for users' kernels, and must not keep a slow driver from starting.
Seconds patience_for_driver(Seconds timeout) { return std::max(timeout, Seconds(30)); }

}  // namespace

Device::Device(std::uint32_t number, const FoundDevice& found, const std::string& cache_dir, Seconds timeout)
    : id(number),
      facts(found.facts),
      remote(found.remote),
      tuning(cache_dir, facts),
      supervisor(name(), found.driver, {found.driver.library, found.index, cache_dir},
                 patience_for_driver(timeout)),
      patience_(patience_for_driver(timeout)) {}

std::string Device::name() const {
  return str::format("device {} ({}{})", id, facts.name, remote.empty() ? "" : " at " + remote);
}

bool Device::works() {
  try {
    return supervisor.worker() != nullptr;
  } catch (const Problem&) {
    return false;
  }
}

DeviceStatus Device::status() const {
  DeviceStatus status{.id = id, .facts = facts, .queued = queued_jobs, .peak_gbs = tuning.peak_gbs()};
  supervisor.describe(status);
  if (status.state == DeviceState::Ready && unfinished_jobs > 0) status.state = DeviceState::Busy;
  return status;
}

std::vector<CachedProgram> Device::programs() {
  return ask_running_worker<protocol::Programs>(protocol::ListPrograms{})
      .value_or(protocol::Programs{})
      .programs;
}

void Device::clear_programs() { ask_running_worker<protocol::Done>(protocol::ClearPrograms{}); }

// A worker that is not running, or dies, holds no programs.
template <class Expected>
std::optional<Expected> Device::ask_running_worker(const protocol::Question& question) {
  const std::lock_guard lock(control_mutex_);
  const auto worker = supervisor.running_worker();
  if (!worker) return std::nullopt;
  try {
    return worker->expect<Expected>(worker->ask(WorkerProcess::Socket::Control, question, {patience_}));
  } catch (const WorkerLost& lost) {
    supervisor.replace(worker, lost.what());
    return std::nullopt;
  }
}

}  // namespace clserve
