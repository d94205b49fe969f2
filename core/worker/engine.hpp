#pragma once

#include "opencl/device_memory.hpp"
#include "opencl/program_cache.hpp"
#include "opencl/staging.hpp"
#include "worker/tally.hpp"

namespace clserve {

inline constexpr const char* check_kernel = "clserve_check";

// What a worker holds for as long as it lives.
struct Engine {
  Engine(cl::Device opened, const std::string& cache_dir)
      : device(std::move(opened)), programs(device, cache_dir.empty() ? "" : cache_dir + "/programs") {}

  const cl::Device device;
  cl::ProgramCache programs;
  cl::DeviceMemory memory{device};
  cl::Staging staging{device};
  Tally tally{device};
  cl::ProgramCache::Shared check;  // its one kernel only adds to the tally
};

}  // namespace clserve
