// The sandbox's layers. Each is for good, passes to children, and must come before any other thread.
// Each throws std::system_error if the machine lacks it, and may then have done half of its work.
#pragma once

#include "model/sandbox.hpp"

namespace clserve {

// No network, and a root folder that holds only the grants.
void enter_namespaces(const Confinement& confinement);

// No file but the grants; on newer kernels also no TCP, and no signal to a process outside.
void restrict_with_landlock(const std::vector<Grant>& grants);

// No call that reaches a network or another process, or changes a file without opening it.
void filter_system_calls();

}  // namespace clserve
