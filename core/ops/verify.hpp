// Runs a built-in on the host, to compare with a device.
#pragma once

#include "ops/execute.hpp"

namespace clserve {

// Brings the operands to the host, for BuiltIn::reference and time_host_loop.
HostCall on_host(const BuiltInCall& call, Budget& budget);

// The median microseconds of the op's host loop, once warm. It spoils `host.result`.
double time_host_loop(const BuiltIn& op, const HostCall& host);

// Compares an execution in this shape with the host's result and speed.
Verification verify(const BuiltInCall& call, const KernelShape& shape, const Execution& execution,
                    Session& session);

}  // namespace clserve
