#include "jobs/service.hpp"

#include <cstdio>

#include "jobs/fleet.hpp"
#include "jobs/history.hpp"
#include "jobs/job_runner.hpp"
#include "model/program_files.hpp"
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
  explicit Parts(ServiceOptions chosen) : options(std::move(chosen)) {
    budget.on_shortage(std::bind_front(&History::make_room, &history));
  }

  const ServiceOptions options;
  Budget budget{options.max_memory, options.max_array_files};
  ArrayStore arrays;
  StoreOrder order{arrays};
  History history;
  Fleet fleet{find_devices(options), options.device, options.cache_dir, options.timeout};
  JobRunner runner{options, budget, order, history, fleet};
};

Service::Service(ServiceOptions options) : parts_(std::make_unique<Parts>(std::move(options))) {}

Service::~Service() { stop(); }

void Service::stop() { parts_->runner.stop(); }

Budget& Service::budget() { return parts_->budget; }

ArrayStore& Service::arrays() { return parts_->arrays; }

bool Service::will_store(const std::string& name) const { return parts_->order.will_store(name); }

std::vector<DeviceStatus> Service::devices() const { return parts_->fleet.statuses(); }

void Service::check_ready() const {
  parts_->runner.check_not_stopping();
  parts_->fleet.default_device();
}

Diagnosis Service::diagnose() { return parts_->fleet.diagnose(); }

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
  for (const auto& job : parts_->history.newest(SIZE_MAX)) {
    if (more) job->inspect([&](const JobState& state) { more = look(state); });
  }
}

JobState Service::job(const std::string& id, Seconds patience) const {
  return parts_->history.find(id)->state(patience);
}

void Service::cancel_job(const std::string& id) { parts_->runner.cancel(*parts_->history.find(id)); }

void Service::remove_job(const std::string& id) {
  const std::shared_ptr<Job> job = parts_->history.find(id);
  if (job->ended()) {
    parts_->history.forget(id);
  } else {
    parts_->runner.cancel(*job);
  }
}

}  // namespace clserve
