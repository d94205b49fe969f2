#pragma once

#include "ops/built_in.hpp"
#include "ops/session.hpp"

namespace clserve {

Task bind_built_in(const BuiltIn& op, const Request& request, const DeviceFacts& device, Budget& budget);

}  // namespace clserve
