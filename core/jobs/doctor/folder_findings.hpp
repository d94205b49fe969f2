#pragma once

#include "jobs/doctor/diagnosis.hpp"

namespace clserve {

// Adds what there is to say of a data folder, if `root` names one. It only reads, so a daemon may be using
// it.
void add_folder_findings(const std::string& root, Diagnosis& diagnosis);

}  // namespace clserve
