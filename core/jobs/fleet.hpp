#pragma once

#include "jobs/device.hpp"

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

  const std::string wanted_;
  const std::vector<Finding> search_findings_;
  std::vector<std::unique_ptr<Device>> devices_;
  Device* default_ = nullptr;
};

}  // namespace clserve
