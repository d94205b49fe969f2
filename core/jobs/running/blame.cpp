#include "jobs/running/blame.hpp"

#include "system/str.hpp"

namespace clserve {
namespace {

std::string advice_on_crash(Activity activity, const DeviceFacts& device) {
  if (activity.kind != Activity::Kind::Launch)
    return "The driver's compiler cannot cope with this source: try writing it another way.";
  std::string advice =
      "Most often a kernel has read or written outside its buffers: check its indices, or set `sanitize` to "
      "find the line.";
  if (device.type != DeviceType::Cpu) return advice;
  return advice +
         " On a CPU, the private arrays of a whole work-group must also fit one thread's stack: if they are "
         "large, set a small `local`.";
}

}  // namespace

bool is_to_blame(WorkerLost::Cause cause, Activity activity, const Circumstances& circumstances) {
  if (circumstances.alone) return true;
  if (circumstances.folder_spoiled) return false;
  switch (cause) {
    // A compile at a launch reads the build's files, which something may have cleaned away since.
    case WorkerLost::Cause::Crashed:
      return activity.users_code && !circumstances.others_code && activity.kind != Activity::Kind::Compile;
    // A second try costs a whole timeout, so it takes a likely culprit.
    case WorkerLost::Cause::Silent:
      return (activity.users_code || !circumstances.others_code) && !circumstances.others_build;
    case WorkerLost::Cause::Killed: break;
  }
  return false;
}

Problem explain_loss(const WorkerLost& lost, Activity activity, Seconds timeout, const DeviceFacts& device) {
  const bool launching = activity.kind == Activity::Kind::Launch;
  const char* step = launching ? "launch" : "build";
  if (lost.cause == WorkerLost::Cause::Silent) {
    return {Code::TimedOut,
            str::format(
                "The {} did not end within {:g} s, and was stopped. {} raise `timeout` and --timeout.", step,
                timeout.count(),
                activity.users_code && launching ? "Look for an endless loop, or" : "If it needs longer,")};
  }
  const bool users_doing = activity.users_code && lost.cause == WorkerLost::Cause::Crashed;
  return {Code::Crashed,
          str::format("During the {}, the device's worker {}. {}", step, lost.what(),
                      users_doing
                          ? advice_on_crash(activity, device)
                          : "This is a fault of the driver or the machine; `clserve doctor` may say more.")};
}

}  // namespace clserve
