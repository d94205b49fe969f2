#include "jobs/service.hpp"

#include <cstdio>

#include "jobs/descriptor_shares.hpp"
#include "jobs/devices/fleet.hpp"
#include "jobs/discovery/oclgrind.hpp"
#include "jobs/doctor/folder_findings.hpp"
#include "jobs/history.hpp"
#include "jobs/running/job_runner.hpp"
#include "model/programs/program_files.hpp"
#include "system/files.hpp"

namespace clserve {
namespace {

Search find_devices(const ServiceOptions& options) {
  Scratch::remove_abandoned(options.cache_dir);
  Search search = search_for_devices(options.opencl_library, options.driver_env, options.cache_dir,
                                     std::max(options.timeout / 3, Seconds(5)));
  // A driver does not know of a container's limit.
  for (FoundDevice& device : search.devices) {
    if (!device.facts.unified_memory || !device.remote.empty()) continue;
    device.facts.global_memory = std::min(device.facts.global_memory, options.machine_memory);
    device.facts.max_allocation = std::min(device.facts.max_allocation, options.machine_memory);
  }
  return search;
}

}  // namespace

struct Service::Parts {
  explicit Parts(ServiceOptions chosen) : options(std::move(chosen)) { budget.evict_from(history); }

  const ServiceOptions options;
  const std::unique_ptr<const disk::Folder> folder =
      options.data_dir.empty() ? nullptr : std::make_unique<const disk::Folder>(options.data_dir);
  const Search search = find_devices(options);
  const DescriptorShares descriptors{options.max_descriptors, list_folder("/proc/self/fd").size(),
                                     search.devices.size()};
  Budget budget{options.max_memory, descriptors.arrays};
  Budget::Lease borrowed_by_connections{budget, Budget::Resource::Files};
  ArrayStore arrays{budget, folder.get()};
  StoreOrder order{arrays};
  History history{{.bytes = options.machine_memory / 32}};
  Fleet fleet{search, options.device, options.cache_dir, options.timeout, options.sandbox};
  JobRunner runner{options, budget, order, history, fleet};
};

Service::Service(ServiceOptions options) : parts_(std::make_unique<Parts>(std::move(options))) {}

Service::~Service() { stop(); }

void Service::stop() { parts_->runner.stop(); }

Budget& Service::budget() { return parts_->budget; }

ArrayStore& Service::arrays() { return parts_->arrays; }

const disk::Folder* Service::folder() const { return parts_->folder.get(); }

bool Service::will_store(const std::string& name) const { return parts_->order.will_store(name); }

bool Service::provide_for_connections(std::uint64_t count) {
  const DescriptorShares& shares = parts_->descriptors;
  const std::uint64_t borrowed = count - std::min(count, shares.connections);
  return borrowed <= shares.most_borrowed() && parts_->borrowed_by_connections.try_resize(borrowed);
}

std::vector<DeviceStatus> Service::devices() const { return parts_->fleet.statuses(); }

void Service::check_ready() const {
  parts_->runner.check_not_stopping();
  parts_->fleet.default_device();
}

Diagnosis Service::diagnose() {
  Diagnosis diagnosis = parts_->fleet.diagnose();
  add_folder_findings(parts_->options.data_dir, diagnosis);
  diagnosis.findings.push_back(oclgrind_finding());
  return diagnosis;
}

std::vector<DeviceProgram> Service::programs() {
  std::vector<DeviceProgram> programs;
  for (const auto& device : parts_->fleet.all()) {
    for (CachedProgram& program : device->programs()) programs.push_back({device->id, std::move(program)});
  }
  return programs;
}

void Service::clear_programs() {
  for (const auto& device : parts_->fleet.all()) device->clear_programs();
  if (parts_->options.cache_dir.empty()) return;
  for (const std::string& path : program_files(parts_->options.cache_dir + "/programs"))
    std::remove(path.c_str());
}

JobState Service::run(Request request, Arrival arrival) {
  return parts_->runner.run(std::move(request), arrival);
}

JobState Service::start(Request request, Arrival arrival) {
  return parts_->runner.start(std::move(request), arrival);
}

void Service::each_job(const std::function<bool(const JobState&)>& look) const {
  bool more = true;
  const History& history = parts_->history;
  for (auto job = history.before(UINT64_MAX); job && more; job = history.before(job->number())) {
    job->inspect([&](const JobState& state) { more = look(state); });
  }
}

JobState Service::job(const std::string& id, Seconds patience) const {
  const std::shared_ptr<Job> job = parts_->history.find(id);
  JobState state = job->state(patience);
  if (state.ended()) parts_->history.note_fetched(*job);
  return state;
}

std::optional<std::uint64_t> Service::caller_of(const std::string& id) const {
  std::optional<std::uint64_t> caller;
  if (const std::shared_ptr<Job> job = parts_->history.look_for(id))
    job->inspect([&](const JobState& state) { caller = state.caller; });
  return caller;
}

void Service::cancel_job(const std::string& id) { parts_->runner.cancel(*parts_->history.find(id)); }

void Service::forget_job(const std::string& id) { parts_->history.forget(id); }

void Service::remove_job(const std::string& id) {
  const std::shared_ptr<Job> job = parts_->history.find(id);
  if (job->ended()) {
    parts_->history.forget(id);
  } else {
    parts_->runner.cancel(*job);
  }
}

}  // namespace clserve
