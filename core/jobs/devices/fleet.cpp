#include "jobs/devices/fleet.hpp"

#include <algorithm>
#include <future>

#include "jobs/discovery/hardware.hpp"
#include "jobs/discovery/oclgrind.hpp"
#include "jobs/doctor/sandbox_finding.hpp"
#include "system/log.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

std::string with_fix(const Finding& finding) {
  return finding.fix.empty() ? finding.message
                             : str::format("{} To mend it: {}", finding.message, finding.fix);
}

bool means_any(const std::string& name) { return str::lowercase(str::trim(name)) == "any"; }

bool is_gpu(const Device* device) { return device->facts.type == DeviceType::Gpu; }

}  // namespace

Fleet::Fleet(const Search& search, std::string wanted, const std::string& cache_dir, Seconds timeout,
             const SandboxOptions& sandbox)
    : wanted_(std::move(wanted)),
      search_findings_(search.findings),
      make_device_([=](std::uint32_t id, const FoundDevice& found) {
        return std::make_unique<Device>(id, found, found.is_sanitizer ? "" : cache_dir, timeout, sandbox);
      }) {
  for (const FoundDevice& found : search.devices) {
    devices_.push_back(make_device_(devices_.size(), found));
  }
  default_ = pick_default();
  announce();
}

std::vector<DeviceStatus> Fleet::statuses() const {
  std::vector<DeviceStatus> statuses;
  for (const auto& device : devices_) {
    statuses.push_back(device->status());
    statuses.back().is_default = device.get() == default_;
  }
  return statuses;
}

Device& Fleet::default_device() const {
  if (default_ && !default_->failed()) return *default_;
  std::vector<Finding> faults = findings();
  std::erase_if(faults, [](const Finding& finding) { return finding.level == Finding::Level::Info; });
  std::ranges::stable_sort(faults, std::greater(), &Finding::level);
  std::vector<std::string> sentences;
  for (const Finding& fault : faults) {
    const bool repeats_fix = &fault != faults.data() && fault.fix == faults.front().fix;
    sentences.push_back(repeats_fix ? fault.message : with_fix(fault));
  }
  throw Problem(Code::NoDevice, str::join(sentences, "\n"));
}

Device& Fleet::choose(const std::string& name) const {
  if (name.empty() || devices_.empty()) return default_device();
  if (means_any(name)) return least_busy();
  const std::vector<Device*> matches = matching(name);
  if (matches.empty()) {
    throw Problem(Code::NotFound, str::format("No device matches {}. {}", str::quote(name), inventory()),
                  "device");
  }
  return **std::ranges::min_element(
      matches, {}, [&](const Device* device) { return std::pair(device->failed(), device != default_); });
}

Device& Fleet::sanitizer_of(const Device& device) {
  std::unique_lock lock(sanitizers_mutex_);
  if (!sanitizers_.contains(device.id)) {
    lock.unlock();
    const FoundDevice found = find_oclgrind(device.facts);
    lock.lock();
    if (!sanitizers_.contains(device.id)) sanitizers_.emplace(device.id, make_device_(device.id, found));
  }
  return *sanitizers_.at(device.id);
}

void Fleet::for_each_with_sanitizers(const std::function<void(Device&)>& visit) {
  for (const auto& device : devices_) visit(*device);
  const std::lock_guard lock(sanitizers_mutex_);
  for (const auto& [id, sanitizer] : sanitizers_) visit(*sanitizer);
}

void Fleet::wake(std::uint64_t job) {
  for_each_with_sanitizers([&](Device& device) { device.wake(job); });
}

void Fleet::wake_all() { for_each_with_sanitizers(&Device::wake_all); }

bool Fleet::leaves_a_choice(const std::string& name) const { return devices_.size() > 1 && means_any(name); }

Diagnosis Fleet::diagnose() const {
  std::vector<std::future<bool>> starts;
  starts.reserve(devices_.size());
  for (const auto& device : devices_)
    starts.push_back(std::async(std::launch::async, [&each = *device] {
      each.try_guest();
      return each.works();
    }));
  const auto working = std::ranges::count_if(starts, [](std::future<bool>& works) { return works.get(); });
  Diagnosis diagnosis{
      .kernel_ran = working > 0, .ok = working > 0 && default_ != nullptr, .findings = findings()};
  for (const auto& device : devices_) {
    const std::optional<Sandbox> sandbox = device->sandbox();
    if (!sandbox || device->failed()) continue;
    Finding finding = sandbox_finding(device->name(), *sandbox);
    if (!device->sandbox_is_tried) finding = {Finding::Level::Info, finding.message};
    diagnosis.findings.push_back(std::move(finding));
  }
  return diagnosis;
}

std::vector<Device*> Fleet::matching(const std::string& name) const {
  const std::string wanted = str::lowercase(str::trim(name));
  const auto matches = [&](const Device& device) {
    if (wanted.empty() || means_any(wanted)) return true;
    if (wanted == "gpu" || wanted == "cpu" || wanted == "accelerator")
      return name_of(device.facts.type) == wanted;
    // "1" is an id even if there is no such device, or an RTX 1080 would stand in for it; "1080" is a name.
    if (wanted.size() <= 2 && wanted.find_first_not_of("-0123456789") == std::string::npos) {
      return wanted == std::to_string(device.id);
    }
    return str::lowercase(device.facts.name).find(wanted) != std::string::npos;
  };
  std::vector<Device*> found;
  for (const auto& device : devices_) {
    if (matches(*device)) found.push_back(device.get());
  }
  return found;
}

Device* Fleet::pick_default() const {
  std::vector<Device*> candidates = matching(wanted_);
  std::ranges::stable_sort(candidates, {}, [](const Device* device) {
    return std::pair(!is_gpu(device), is_clover(device->facts));
  });
  const auto working = std::ranges::find_if(candidates, &Device::works);
  if (working != candidates.end()) return *working;
  return candidates.empty() ? nullptr : candidates.front();  // it may yet recover
}

Device& Fleet::least_busy() const {
  return **std::ranges::min_element(devices_, {}, [&](const auto& device) {
    const DeviceState state = device->trusted.supervisor.state();
    return std::tuple(state == DeviceState::Failed,
                      device->unfinished_jobs + (state == DeviceState::Restarting), device.get() != default_);
  });
}

std::string Fleet::inventory() const {
  std::vector<std::string> names;
  names.reserve(devices_.size());
  for (const auto& device : devices_) {
    names.push_back(str::format("{} ({}, {})", device->id, name_of(device->facts.type), device->facts.name));
  }
  return str::format("Use an id, gpu, cpu or part of a name; the devices are {}.", str::join(names));
}

std::vector<Finding> Fleet::findings() const {
  std::vector<Finding> findings = search_findings_;
  for (const auto& device : devices_) {
    const DeviceStatus status = device->status();
    if (status.state == DeviceState::Failed) {
      findings.push_back({device.get() == default_ ? Finding::Level::Error : Finding::Level::Warning,
                          str::format("No kernel runs on {}: {}", device->name(), status.failure),
                          device->remote.empty()
                              ? "Install the version of its driver that matches its kernel module, and "
                                "check that this user may open its device node."
                              : "Start pocld there again, and check the network."});
    } else if (!status.startup.empty()) {
      findings.push_back({Finding::Level::Info, str::format("A kernel ran on {}.", device->name())});
    }
  }
  if (!default_ && !devices_.empty()) {
    findings.push_back({Finding::Level::Error,
                        str::format("No device matches --device {}.", str::quote(wanted_)), inventory()});
  }
  if (std::ranges::all_of(matching("gpu"), &Device::failed)) {
    std::ranges::move(explain_missing_gpu(), std::back_inserter(findings));
  }
  return findings;
}

void Fleet::announce() const {
  for (const Finding& finding : findings()) {
    constexpr std::array levels{log::Level::Debug, log::Level::Warning, log::Level::Error};
    log::write(levels[static_cast<std::size_t>(finding.level)], with_fix(finding));
  }
  if (default_ && !default_->failed()) {
    log::info(str::format("the default is {}, a {} of {}", default_->name(), name_of(default_->facts.type),
                          default_->facts.platform.name));
  }
}

}  // namespace clserve
