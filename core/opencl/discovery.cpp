#include "opencl/discovery.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <sstream>

#include "opencl/error.hpp"
#include "system/str.hpp"

namespace clserve::cl {
namespace {

template <class Value>
Value device_value(cl_device_id device, cl_device_info what) {
  return query<Value>("clGetDeviceInfo", api.GetDeviceInfo, device, what);
}

std::string device_text(cl_device_id device, cl_device_info what) {
  return std::string(str::trim(query_text("clGetDeviceInfo", api.GetDeviceInfo, device, what)));
}

PlatformFacts describe_platform(cl_platform_id platform) {
  const auto text = [&](cl_platform_info what) {
    return std::string(str::trim(query_text("clGetPlatformInfo", api.GetPlatformInfo, platform, what)));
  };
  return {text(CL_PLATFORM_NAME), text(CL_PLATFORM_VENDOR), text(CL_PLATFORM_VERSION)};
}

DeviceType type_of(cl_device_id device) {
  const auto bits = device_value<cl_device_type>(device, CL_DEVICE_TYPE);
  if (bits & CL_DEVICE_TYPE_CPU) return DeviceType::Cpu;  // a simulator claims every type
  return bits & CL_DEVICE_TYPE_GPU ? DeviceType::Gpu : DeviceType::Accelerator;
}

std::vector<std::uint64_t> work_item_limits(cl_device_id device) {
  std::vector<std::size_t> sizes(device_value<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  check(api.GetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes.size() * sizeof(std::size_t),
                          sizes.data(), nullptr),
        "clGetDeviceInfo");
  return {sizes.begin(), sizes.end()};
}

bool shares_host_memory(cl_device_id device) {
  cl_bool unified = CL_FALSE;  // deprecated since OpenCL 2.0, so a driver may not answer
  return api.GetDeviceInfo(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, nullptr) ==
             CL_SUCCESS &&
         unified;
}

DeviceFacts describe_device(cl_device_id device, const PlatformFacts& platform) {
  const auto floats = device_value<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  DeviceFacts facts{
      .name = device_text(device, CL_DEVICE_NAME),
      .vendor = device_text(device, CL_DEVICE_VENDOR),
      .type = type_of(device),
      .version = device_text(device, CL_DEVICE_VERSION),
      .driver_version = device_text(device, CL_DRIVER_VERSION),
      .platform = platform,
      .compute_units = std::max(1U, device_value<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
      .global_memory = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .global_cache = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
      .local_memory = device_value<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
      .max_allocation = device_value<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .max_constant_buffer = device_value<cl_ulong>(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
      .max_work_group_size = device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
      .max_work_item_sizes = work_item_limits(device),
      .address_bits = device_value<cl_uint>(device, CL_DEVICE_ADDRESS_BITS),
      .unified_memory = shares_host_memory(device),
      .float32_denormals = (floats & CL_FP_DENORM) != 0,
      .float32_exact_division = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
      .embedded = device_text(device, CL_DEVICE_PROFILE) == "EMBEDDED_PROFILE",
  };
  // A 32-bit process cannot name a larger buffer, whatever the device could hold.
  facts.max_allocation = std::min<std::uint64_t>(facts.max_allocation, SIZE_MAX / 4 + 1);
  std::istringstream extensions(device_text(device, CL_DEVICE_EXTENSIONS));
  for (std::string extension; extensions >> extension;) facts.extensions.push_back(extension);
  facts.fp64 = has_extension(facts, "cl_khr_fp64");
  facts.int64 = !facts.embedded || has_extension(facts, "cles_khr_int64");
  if (api.has_images && device_value<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT)) {
    facts.max_image_width = device_value<std::size_t>(device, CL_DEVICE_IMAGE2D_MAX_WIDTH);
    facts.max_image_height = device_value<std::size_t>(device, CL_DEVICE_IMAGE2D_MAX_HEIGHT);
  }
  return facts;
}

// Calls a clGet...IDs function. `none` is its status for an empty list.
template <class Id, class Function, class... Arguments>
std::vector<Id> list_ids(const char* call, cl_int none, Function function, Arguments... arguments) {
  cl_uint count = 0;
  const cl_int status = function(arguments..., 0, nullptr, &count);
  if (status == none) return {};
  check(status, call);
  std::vector<Id> ids(count);
  if (count > 0) check(function(arguments..., count, ids.data(), nullptr), call);
  return ids;
}

void add_devices(Discovery& found, cl_platform_id platform) {
  const PlatformFacts platform_facts = describe_platform(platform);
  for (cl_device_id id : list_ids<cl_device_id>("clGetDeviceIDs", CL_DEVICE_NOT_FOUND, api.GetDeviceIDs,
                                                platform, CL_DEVICE_TYPE_ALL)) {
    try {
      FoundDevice device{platform, id, describe_device(id, platform_facts)};
      device.alignment = std::max(1U, device_value<cl_uint>(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
      device.has_1_2 = device.facts.version >= "OpenCL 1.2";
      found.devices.push_back(std::move(device));
    } catch (const Problem& problem) {
      found.faults.push_back(str::format("A device of {}: {}", platform_facts.name, problem.detail));
    }
  }
}

}  // namespace

Discovery discover() {
  Discovery found;
  for (cl_platform_id platform :
       list_ids<cl_platform_id>("clGetPlatformIDs", CL_PLATFORM_NOT_FOUND_KHR, api.GetPlatformIDs)) {
    try {
      add_devices(found, platform);
    } catch (const Problem& problem) {
      found.faults.push_back(str::format("Platform {}: {}", found.platforms, problem.detail));
    }
    ++found.platforms;
  }
  return found;
}

bool has_extension(const DeviceFacts& facts, std::string_view extension) {
  return std::find(facts.extensions.begin(), facts.extensions.end(), extension) != facts.extensions.end();
}

}  // namespace clserve::cl
