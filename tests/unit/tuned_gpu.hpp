#pragma once

#include "model/device.hpp"

namespace clserve {

// The device that the tests of measuring and tuning pretend to have.
inline DeviceFacts tuned_gpu() {
  return {.name = "Example GPU",
          .type = DeviceType::Gpu,
          .driver_version = "1.2.3",
          .platform = {.name = "Example", .version = "OpenCL 3.0"},
          .compute_units = 4,
          .global_memory = 4 << 20,
          .local_memory = 32 << 10,
          .max_allocation = 1 << 20,
          .max_work_group_size = 1024};
}

}  // namespace clserve
