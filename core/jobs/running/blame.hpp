// Whose fault it is when a job loses its worker, and what to tell its user.
#pragma once

#include "jobs/supervision/worker_process.hpp"
#include "model/device.hpp"
#include "model/problem.hpp"

namespace clserve {

// What the job was doing.
struct Activity {
  enum class Kind { Build, Compile, Launch };  // Compile: the driver's own, at a launch
  Kind kind = Kind::Launch;
  bool users_code = false;
};

struct Circumstances {
  bool alone = false;           // on a worker that no one else could use
  bool others_code = false;     // another job's has been in the worker
  bool others_build = false;    // was under way, and can stall a launch
  bool folder_spoiled = false;  // the one that the worker compiles in
};

// If not, the job deserves a second try.
bool is_to_blame(WorkerLost::Cause cause, Activity activity, const Circumstances& circumstances);

Problem explain_loss(const WorkerLost& lost, Activity activity, Seconds timeout, const DeviceFacts& device);

}  // namespace clserve
