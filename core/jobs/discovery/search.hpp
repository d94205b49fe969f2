#pragma once

#include "jobs/doctor/diagnosis.hpp"
#include "jobs/supervision/driver.hpp"
#include "model/device.hpp"
#include "system/clock.hpp"

namespace clserve {

struct FoundDevice {
  Driver driver;
  std::uint32_t index = 0;  // among its driver's devices
  DeviceFacts facts;
  std::string remote;  // its address, for a PoCL-Remote device
  bool is_sanitizer = false;
};

struct Search {
  std::vector<FoundDevice> devices;
  std::vector<Finding> findings;  // what was tried, and what came of it
};

// Mesa's former OpenCL, which stopped at 1.1. Debian's package registers it beside rusticl, and before it.
inline bool is_clover(const DeviceFacts& device) { return device.platform.name == "Clover"; }

// Asks every driver that an .icd file names, then those in known places; or only `library`, if given.
// Each is asked in a process of its own, so one that aborts or hangs past `limit` hides no other.
Search search_for_devices(const std::string& library, const std::vector<std::string>& driver_env,
                          const std::string& cache_dir, Seconds limit);

}  // namespace clserve
