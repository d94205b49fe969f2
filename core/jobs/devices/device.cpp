#include "jobs/devices/device.hpp"

#include "jobs/doctor/sandbox_finding.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// A low --timeout is meant for users' kernels, and must not keep a slow driver from starting.
Seconds patience_for_driver(Seconds timeout) { return std::max(timeout, Seconds(30)); }

std::string why_no_sandbox(const FoundDevice& found, const SandboxOptions& options) {
  if (!options.enabled) return "The daemon was started with --no-sandbox.";
  return found.remote.empty() ? "" : "They run on another machine, whose driver needs the network.";
}

}  // namespace

Device::Device(std::uint32_t number, const FoundDevice& found, const std::string& cache_dir, Seconds timeout,
               const SandboxOptions& sandbox_options)
    : id(number),
      facts(found.facts),
      remote(found.remote),
      sandbox_is_required(sandbox_options.required),
      sandbox_is_tried(why_no_sandbox(found, sandbox_options).empty()),
      is_sanitizer(found.is_sanitizer),
      tuning(cache_dir, facts),
      trusted(name(), {found.driver, found.index, cache_dir, patience_for_driver(timeout)}),
      guest("guest of " + name(),
            {found.driver, found.index, cache_dir, patience_for_driver(timeout),
             Starter::Guest{facts, sandbox_options, why_no_sandbox(found, sandbox_options)}}) {}

std::string Device::name() const {
  if (is_sanitizer) return str::format("sanitizer of device {}", id);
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
  status.busy_time = trusted.run_queue.busy_time();
  status.restarts += of_guest.restarts;
  status.sandbox = sandbox();
  if (status.state == DeviceState::Ready && unfinished_jobs > 0) status.state = DeviceState::Busy;
  return status;
}

std::optional<Sandbox> Device::sandbox() const {
  std::optional<Sandbox> settled = guest.supervisor.sandbox();
  if (settled || failed() || guest.supervisor.state() != DeviceState::Failed) return settled;
  return Sandbox::none("No second process can use the device, so they share the worker of the built-ins.");
}

void Device::try_guest() {
  try {
    // Where only one process can have the device, that must be the trusted one.
    if (!guest.supervisor.sandbox() && works()) guest.supervisor.worker();
  } catch (const Problem&) {  // NOLINT(bugprone-empty-catch): sandbox() says what that means
  }
}

void Device::check_sandbox() {
  if (!sandbox_is_required) return;
  try_guest();
  const std::optional<Sandbox> found = sandbox();
  if (found && found->shuts_files() && found->shuts_network()) return;
  trusted.supervisor.worker();  // throws if it is the device that has failed
  throw Problem(
      Code::Forbidden,
      str::format("The daemon was started with --require-sandbox. {} GET /v1/devices shows each "
                  "device's `sandbox`.",
                  sandbox_finding(name(), found.value_or(Sandbox::none("Its guest did not start."))).message),
      "op");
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
