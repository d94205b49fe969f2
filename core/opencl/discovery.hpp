#pragma once

#include <string>
#include <vector>

#include "model/device.hpp"
#include "opencl/api.hpp"

namespace clserve::cl {

struct FoundDevice {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  DeviceFacts facts;
  std::size_t alignment = 1;  // in bytes, of a buffer's start
  bool has_1_2 = false;       // by the device's word: its platform may claim more than it has
};

struct Discovery {
  std::vector<FoundDevice> devices;
  std::uint32_t platforms = 0;
  std::vector<std::string> faults;  // platforms and devices that would not describe themselves
};

// Every device of every platform of the loaded library.
Discovery discover();

bool has_extension(const DeviceFacts& facts, std::string_view extension);

}  // namespace clserve::cl
