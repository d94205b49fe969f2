#pragma once

#include "opencl/memory/device_memory.hpp"
#include "opencl/memory/staging.hpp"
#include "opencl/program_cache.hpp"
#include "worker/tally.hpp"

namespace clserve {

inline constexpr const char* check_kernel = "clserve_check";

using Executables = std::vector<cl::ProgramCache::Shared>;
class GuardedBuffers;

// What a worker holds for as long as it lives.
struct Engine {
  Engine(cl::Device opened, const std::string& cache_dir, bool for_guests)
      : is_guest(for_guests),
        device(std::move(opened)),
        programs(device, cache_dir.empty() ? "" : cache_dir + "/programs") {}

  const bool is_guest;
  const cl::Device device;
  cl::ProgramCache programs;
  cl::DeviceMemory memory{device};
  cl::Staging staging{device};
  Tally tally{device};
  cl::ProgramCache::Shared check;   // its one kernel only adds to the tally
  cl::ProgramCache::Shared guards;  // guards.cl, once it is needed

  // What a Series keeps from one plan to the next.
  struct Held {
    std::shared_ptr<GuardedBuffers> buffers;
    Executables executables;
    std::vector<Clock::duration> launch_times;  // the latest of each step; 0 if it has not run
  };
  std::optional<Held> held;
};

}  // namespace clserve
