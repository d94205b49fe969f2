// Where OpenCL drivers may be.
#pragma once

#include <string>
#include <vector>

namespace clserve {

struct Candidate {
  std::string library;  // for dlopen
  std::string
      named_by;  // an .icd file or a setting; empty for a known place, where most machines have nothing
};

// The folder, .icd file or library that an ICD loader would look at.
std::string vendors_place();

// The drivers that an ICD loader would load.
std::vector<Candidate> registered_drivers();

// Vendors' libraries that often come without an .icd file, or without a loader.
std::vector<Candidate> known_places();

}  // namespace clserve
