#pragma once

#include "model/requests/request.hpp"
#include "ops/session.hpp"

namespace clserve {

// Checks all that can be checked without asking the device, and converts the request's arrays.
Task bind(Request request, const DeviceFacts& device, Budget& budget);

}  // namespace clserve
