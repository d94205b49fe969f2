#pragma once

#include "jobs/supervision/driver.hpp"
#include "model/sandbox.hpp"

namespace clserve {

// What a guest may open: the system's programs and libraries, its driver's files and devices, and `scratch`.
std::vector<Grant> allow_list(const Driver& driver, const std::string& scratch,
                              const SandboxOptions& options);

}  // namespace clserve
