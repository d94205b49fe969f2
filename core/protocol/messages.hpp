// What the daemon and a worker say to each other. A worker has three sockets, so that a slow build holds
// up no run, and neither holds up a question. On each, the daemon asks and the worker answers.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/device.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"
#include "model/sandbox.hpp"

namespace clserve::protocol {

// A worker is this same binary, started with this argument and these descriptors.
inline constexpr const char* worker_argument = "--as-worker";
inline constexpr int control_socket = 3;
inline constexpr int run_socket = 4;
inline constexpr int build_socket = 5;
inline constexpr int printf_pipe = 6;  // stands in for standard output during a plan's first pass

// Any question's answer when it fails.
struct Failed {
  Problem problem;
  bool spoiled = false;  // the worker can no longer be trusted, and must be replaced
};
struct Done {};

// ---- On the control socket. The first question is List or Start.

struct List {
  std::string library;  // for dlopen
};
struct Listed {
  std::vector<DeviceFacts> devices;  // of every platform, in order
  std::uint32_t platforms = 0;
  std::vector<std::string> faults;  // platforms or devices that would not describe themselves
};

struct Start {
  std::string library;
  std::uint32_t index = 0;  // into Listed::devices
  std::string cache_dir;    // empty: keep nothing on disk
  bool is_guest = false;    // it will run users' kernels
  Confinement confinement;
};
struct Started {  // and a kernel has run
  std::vector<StartupStage> stages;
};

struct ListPrograms {};
struct Programs {
  std::vector<CachedProgram> programs;
};
struct ClearPrograms {};  // from memory; answered by Done, once nothing is being saved
// The device's other worker is about to need this much of its memory.
struct MakeRoom {
  std::uint64_t bytes = 0;
};
struct RoomMade {
  bool freed_any = false;
};
struct Stop {};  // the worker saves what is unsaved, and exits

// These three have no answer.
struct Cancel {
  std::uint64_t serial = 0;  // that Run ends with `cancelled` at its next chance
};
struct Yield {
  std::uint64_t serial = 0;  // that Run soon leaves its remaining passes, since other jobs wait
};
struct Forget {
  std::vector<std::uint64_t> blocks;  // once `lasting`, and now gone
};

// ---- On the build socket; or on the run socket, for a job that holds that

struct Build {
  Program program;
  bool from_source = false;  // whatever is cached
};
struct Built {
  ProgramInfo info;
  ProgramOrigin origin = ProgramOrigin::Built;
};

// ---- On the run socket

// Answered at once, by Built or NotBuilt.
struct Describe {
  Program program;
};
struct Run {
  std::uint64_t serial = 0;
  Plan plan;
  std::optional<std::uint32_t> passes_done;  // the timed ones, by earlier Runs that were left unfinished
  bool may_compile = false;                  // no build is under way, or will be
};
struct Abandon {};  // a Series before its last plan; answered by Done
struct NotBuilt {
  std::uint32_t program = 0;  // the first of the plan's that is not in memory
};
// The driver would compile at one of the plan's launches, so it needs `may_compile`.
struct NotCompiled {};
// Comes before a long run's answer, between its steps: its deadline starts anew.
struct Pulse {
  double progress = 0;
  bool compiling = false;  // still, in a Run that may
  // Of a Series. One comes before any more are queued, so these bound the launches that a fault can be of.
  std::uint32_t launches_done = 0;
  std::uint32_t launches_queued = 0;
};
inline constexpr auto pulse_interval = std::chrono::milliseconds(20);
// With fewer passes or launches than the plan has left, it is unfinished, and has no results yet.
struct Ran {
  PlanReport report;
  std::vector<std::string> small_results;
};

// A destination too small to be shared is filled in the worker, and its bytes travel back in Ran.
std::vector<std::string> collect_small_results(const Plan& plan);
// Copies them to their destinations. False if they do not fit the plan.
bool deliver_results(const Plan& plan, const Ran& ran);

using Question = std::variant<List, Start, ListPrograms, ClearPrograms, MakeRoom, Stop, Cancel, Yield, Forget,
                              Build, Describe, Run, Abandon>;
using Answer =
    std::variant<Failed, Done, Listed, Started, Programs, RoomMade, Built, NotBuilt, NotCompiled, Pulse, Ran>;

}  // namespace clserve::protocol
