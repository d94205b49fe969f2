#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/numbers/dtype.hpp"

namespace clserve {

enum class DeviceType { Gpu, Cpu, Accelerator };

constexpr std::string_view name_of(DeviceType type) {
  return std::array{"gpu", "cpu", "accelerator"}[static_cast<std::size_t>(type)];
}

struct PlatformFacts {
  std::string name;
  std::string vendor;
  std::string version;
};

// What a driver says of one device.
struct DeviceFacts {
  std::string name;
  std::string vendor;
  DeviceType type = DeviceType::Cpu;
  std::string version;
  std::string driver_version;
  PlatformFacts platform;
  std::uint32_t compute_units = 1;
  std::uint64_t global_memory = 0;
  std::uint64_t global_cache = 0;
  std::uint64_t local_memory = 0;
  std::uint64_t max_allocation = 0;
  std::uint64_t max_constant_buffer = 0;
  std::uint64_t max_work_group_size = 1;
  std::vector<std::uint64_t> max_work_item_sizes;
  std::uint32_t address_bits = 64;
  bool unified_memory = false;
  bool fp64 = false;
  bool int64 = true;
  bool float32_denormals = true;
  bool float32_exact_division = false;  // and roots, if a program asks for that
  bool embedded = false;                // that profile lets float16 and float32 fall short of IEEE 754
  std::vector<std::string> extensions;
  std::uint64_t max_image_width = 0;  // 0 without images
  std::uint64_t max_image_height = 0;
};

// Which compiles a kernel again for each work-group size.
inline bool is_pocl_cpu(const DeviceFacts& device) {
  return device.type == DeviceType::Cpu && device.platform.name == "Portable Computing Language";
}

inline bool supports(const DeviceFacts& device, DType dtype) { return size_of(dtype) < 8 || device.int64; }

}  // namespace clserve
