#pragma once

#include "jobs/devices/device.hpp"

namespace clserve {

// Every device that was found, and which of them a name means.
class Fleet {
 public:
  // Returns once the default device has started or failed. `wanted` is --device.
  Fleet(const Search& search, std::string wanted, const std::string& cache_dir, Seconds timeout,
        const SandboxOptions& sandbox);

  const std::vector<std::unique_ptr<Device>>& all() const { return devices_; }
  std::vector<DeviceStatus> statuses() const;

  // Both throw no_device, with the diagnosis. `choose` takes a job's `device`, and may throw not_found.
  Device& default_device() const;
  Device& choose(const std::string& name) const;

  // Oclgrind, in place of that device. Throws invalid if it is not to be had.
  Device& sanitizer_of(const Device& device);
  // Has waiting jobs look again whether they should go on.
  void wake(std::uint64_t job);
  void wake_all();

  Device& least_busy() const;
  // Whether a job that gives this `device` may be moved from one to another.
  bool leaves_a_choice(const std::string& name) const;

  // Starts every device that has not been tried, and its guest.
  Diagnosis diagnose() const;

 private:
  std::vector<Device*> matching(const std::string& name) const;
  Device* pick_default() const;
  std::string inventory() const;
  std::vector<Finding> findings() const;
  void announce() const;
  void for_each_with_sanitizers(const std::function<void(Device&)>& visit);

  const std::string wanted_;
  const std::vector<Finding> search_findings_;
  std::vector<std::unique_ptr<Device>> devices_;
  Device* default_ = nullptr;

  const std::function<std::unique_ptr<Device>(std::uint32_t, const FoundDevice&)> make_device_;
  std::mutex sanitizers_mutex_;
  std::map<std::uint32_t, std::unique_ptr<Device>> sanitizers_;  // by device, from its first such job on
};

}  // namespace clserve
