#pragma once

#include "jobs/doctor/diagnosis.hpp"
#include "model/sandbox.hpp"

namespace clserve {

// What holds for users' kernels on a device, and what does not, for the log, the doctor and a refusal.
Finding sandbox_finding(const std::string& device, const Sandbox& sandbox);

}  // namespace clserve
