#pragma once

#include "model/device.hpp"

namespace clserve {

// A phone's, for the tests of planning.
inline DeviceFacts small_gpu() {
  return {.type = DeviceType::Gpu,
          .compute_units = 4,
          .global_memory = 512 << 20,
          .local_memory = 8192,
          .max_allocation = (100 << 20) + 12,
          .max_work_group_size = 1024,
          .unified_memory = true};
}

}  // namespace clserve
