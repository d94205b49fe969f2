// Runs a built-in on a device.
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

// Without its block.
Array result_of(const BuiltInCall& call);

// The tuned shape if there is one, else the default.
KernelShape usual_shape(const BuiltIn& op, DType dtype, Session& session);

// A kernel that needs many registers may not take a work-group that its device allows, and only a launch
// tells for sure. Gives the shape in which `attempt` succeeded.
KernelShape halving_if_refused(KernelShape shape, const std::function<void(const KernelShape&)>& attempt);

Execution execute(const BuiltInCall& call, const KernelShape& shape, const ExecuteOptions& options,
                  Session& session);

}  // namespace clserve
