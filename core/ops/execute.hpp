// Runs a built-in on a device, and on the host to compare.
#pragma once

#include "ops/built_in.hpp"
#include "ops/session.hpp"

namespace clserve {

struct ExecuteOptions {
  std::uint32_t repeat = 0;  // as in Plan
  bool download = true;      // false: an elementwise result stays on the device, and has no block
  bool show_progress = false;
  bool on_trial = false;  // as in Program
};

struct Execution {
  Array result;
  KernelProfile profile;  // of all pieces together
  double upload_us = 0;
  double download_us = 0;

  double end_to_end_us() const { return upload_us + profile.median_us + download_us; }
};

// The tuned shape if there is one, else the default.
KernelShape usual_shape(const BuiltIn& op, DType dtype, Session& session);

Execution execute(const BuiltInCall& call, const KernelShape& shape, const ExecuteOptions& options,
                  Session& session);

// Brings the operands to the host, for BuiltIn::reference and time_host_loop.
HostCall on_host(const BuiltInCall& call, Budget& budget);

// The median microseconds of the op's host loop, once warm. It spoils `host.result`.
double time_host_loop(const BuiltIn& op, const HostCall& host);

// Compares an execution in this shape with the host's result and speed.
Verification verify(const BuiltInCall& call, const KernelShape& shape, const Execution& execution,
                    Session& session);

}  // namespace clserve
