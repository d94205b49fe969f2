#pragma once

#include "model/requests/request.hpp"
#include "ops/op_table.hpp"
#include "ops/session.hpp"

namespace clserve {

// For every op that is a graph: `eval`, and those that call one function.
Task bind_built_in(const Op& op, const Request& request, const DeviceFacts& device, Budget& budget);

}  // namespace clserve
