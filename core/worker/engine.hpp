#pragma once

#include "opencl/device_memory.hpp"
#include "opencl/program_cache.hpp"
#include "opencl/staging.hpp"

namespace clserve {

// What a worker holds for as long as it lives.
struct Engine {
  Engine(cl::Device opened, const std::string& cache_dir)
      : device(std::move(opened)), programs(device, cache_dir.empty() ? "" : cache_dir + "/programs") {}

  const cl::Device device;
  cl::ProgramCache programs;
  cl::DeviceMemory memory{device};
  cl::Staging staging{device};
};

}  // namespace clserve
