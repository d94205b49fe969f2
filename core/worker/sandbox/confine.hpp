#pragma once

#include "model/sandbox.hpp"

namespace clserve {

// Applies the layers to this process, which must have one thread. If one cannot be, it throws no_device with
// that layer's name as the field, and the process is fit for nothing.
void confine(const Confinement& confinement);

}  // namespace clserve
