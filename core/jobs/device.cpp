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
      trusted(name(), found.driver, {found.driver.library, found.index, cache_dir},
              patience_for_driver(timeout)),
      guest("guest of " + name(), found.driver, {found.driver.library, found.index, cache_dir, true},
            patience_for_driver(timeout)) {}

std::string Device::name() const {
  return str::format("device {} ({}{})", id, facts.name, remote.empty() ? "" : " at " + remote);
}

bool Device::works() {
  try {
    return trusted.supervisor.worker() != nullptr;
  } catch (const Problem&) {
    return false;
  }
}

DeviceStatus Device::status() const {
  DeviceStatus status{.id = id, .facts = facts, .queued = queued_jobs, .peak_gbs = tuning.peak_gbs()};
  trusted.supervisor.describe(status);
  DeviceStatus of_guest;
  guest.supervisor.describe(of_guest);
  status.busy_time = trusted.run_line.busy_time();
  status.restarts += of_guest.restarts;
  if (status.state == DeviceState::Ready && unfinished_jobs > 0) status.state = DeviceState::Busy;
  return status;
}

std::vector<CachedProgram> Device::programs() {
  std::vector<CachedProgram> programs = guest.programs();
  for (CachedProgram& program : trusted.programs()) {
    // Both may have built a generator.
    if (std::ranges::count(programs, program.id, &CachedProgram::id) == 0)
      programs.push_back(std::move(program));
  }
  return programs;
}

void Device::clear_programs() {
  for (WorkerSlot* slot : {&trusted, &guest}) slot->clear_programs();
}

void Device::wake(std::uint64_t job) {
  for (WorkerSlot* slot : {&trusted, &guest}) slot->wake(job);
}

void Device::wake_all() {
  for (WorkerSlot* slot : {&trusted, &guest}) slot->wake_all();
}

}  // namespace clserve
