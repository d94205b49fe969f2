// Where OpenCL drivers may be.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace clserve {

struct Candidate {
  // For dlopen.
  std::string library;
  // An .icd file or a setting. Empty for a known place, where most machines have nothing.
  std::string named_by;
  // Set for it, over the daemon's own environment.
  std::map<std::string, std::string> variables;
  // The PoCL-Remote device that it stands for, as "HOST:PORT/DEVICE".
  std::string remote;
};

// The folder, .icd file or library that an ICD loader would look at.
std::string vendors_place();

// The drivers that an ICD loader would load.
std::vector<Candidate> registered_drivers();

// Vendors' libraries that often come without an .icd file, or without a loader.
std::vector<Candidate> known_places();

// PoCL connects to every server in POCL_DEVICES, and fails if one does. This makes a driver of each.
std::vector<Candidate> split_remote_devices(const std::vector<Candidate>& candidates);

}  // namespace clserve
