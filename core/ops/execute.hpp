// Runs a pass on a device.
#pragma once

#include <functional>
#include <optional>

#include "lower/tiling.hpp"
#include "ops/session.hpp"

namespace clserve {

struct ExecuteOptions {
  std::uint32_t repeat = 0;  // as in Plan
  bool download = true;      // false: a map's result stays on the device, and has no block
  bool lasting = false;      // the device keeps its copy of the result
  bool on_trial = false;     // as in Program
  std::optional<std::pair<double, double>> progress;  // from and to
  std::optional<std::uint32_t> into;                  // the Resident buffer that takes a map's result
};

struct Execution {
  Array result;
  KernelProfile profile;  // of all pieces together
  double upload_us = 0;
  double download_us = 0;

  double end_to_end_us() const { return upload_us + profile.median_us + download_us; }
};

// For plain arrays: the tuned one if there is one, else the default. A null reducer stands for a map.
Tiling usual_tiling(const Reducer* reducer, DType dtype, Session& session);

// A kernel that needs many registers may not take a work-group that its device allows, and only a launch
// tells for sure. Gives the tiling in which `attempt` succeeded.
Tiling halving_if_refused(Tiling tiling, const std::function<void(const Tiling&)>& attempt);

Execution execute(const Pass& pass, const Tiling& tiling, const ExecuteOptions& options, Session& session);

}  // namespace clserve
