#pragma once

#include "jobs/discovery/candidates.hpp"
#include "jobs/discovery/search.hpp"

namespace clserve {

// What came of asking one library for its devices.
struct Probe {
  enum class Result { Listed, NoDevice, NotLoaded, Misbehaved };
  Candidate candidate;
  Driver driver;  // the way that was tried last
  Result result = Result::NotLoaded;
  std::vector<DeviceFacts> devices;
  std::string detail;  // why it did not load, or how it misbehaved
  std::vector<std::string> faults;
};

// Asks libraries for their devices, each in a process of its own.
class Prober {
 public:
  // Every driver also gets the variables that `driver_env` names.
  Prober(std::vector<std::string> driver_env, std::string cache_dir, Seconds limit);

  bool has_loader() const { return has_loader_; }

  // Tries the library through the ICD loader, then directly, as some drivers are no ICD.
  Probe probe(const Candidate& candidate) const;

 private:
  Probe probe_through(const Candidate& candidate, Driver driver) const;

  std::vector<std::string> driver_env_;
  std::string cache_dir_;
  Seconds limit_;
  bool has_loader_;
};

// Nothing for a known place that holds no driver.
std::optional<Finding> finding_for(const Probe& probe);

}  // namespace clserve
