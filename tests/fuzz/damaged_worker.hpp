// In this binary a Child is no process, but a thread that answers for a pretend device.
#pragma once

#include "damage.hpp"

namespace clserve::fuzz {

// For the workers that start from now on. All but their first answers are open to the damage.
void prepare_workers(const DeviceFacts& device, Damage damage);

}  // namespace clserve::fuzz
