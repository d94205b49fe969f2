// Oclgrind, the simulator that `sanitize` runs kernels on. It is never among the devices.
#pragma once

#include "jobs/discovery/search.hpp"

namespace clserve {

// Set up to look for faults, with the work-groups and local memory of `like`. Throws invalid, with the fix.
FoundDevice find_oclgrind(const DeviceFacts& like);

// Whether `sanitize` is available.
Finding oclgrind_finding();

}  // namespace clserve
