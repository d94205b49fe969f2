// What the posed device says of itself.
#include <algorithm>
#include <array>
#include <cstring>

#include "driver.hpp"

namespace test_driver {
namespace {

cl_int get_platform_info(cl_platform_id platform, cl_platform_info what, std::size_t room, void* destination,
                         std::size_t* size) {
  const Reply reply{room, destination, size};
  if (pose() && what == CL_PLATFORM_NAME) return reply.text(pose().platform);
  if (pose() && what == CL_PLATFORM_VENDOR) return reply.text(pose().vendor);
  // An old Adreno's platform claims more than its device has.
  if (pose() && what == CL_PLATFORM_VERSION)
    return reply.text(pose().ancient ? "OpenCL 1.2" : pose().version);
  return real.clGetPlatformInfo(platform, what, room, destination, size);
}

cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                      cl_uint* count) {
  if (pose() && !(type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT))) return CL_DEVICE_NOT_FOUND;
  return real.clGetDeviceIDs(platform, pose() ? CL_DEVICE_TYPE_ALL : type, room, devices, count);
}

cl_int get_device_info(cl_device_id device, cl_device_info what, std::size_t room, void* destination,
                       std::size_t* size) {
  const Reply reply{room, destination, size};
  const std::string version = setting("OCL_TEST_DRIVER_VERSION");
  if (what == CL_DRIVER_VERSION && !version.empty()) return reply.text(version);
  const Pose& posed = pose();
  const std::size_t group = posed.work_group;
  switch (posed ? what : 0) {
    case CL_DEVICE_NAME: return reply.text(posed.name);
    case CL_DEVICE_VENDOR: return reply.text(posed.vendor);
    case CL_DEVICE_VERSION: return reply.text(posed.version + " test");
    case CL_DEVICE_IMAGE_SUPPORT: return reply.value<cl_bool>(!posed.embedded);
    case CL_DEVICE_PROFILE: return reply.text(posed.embedded ? "EMBEDDED_PROFILE" : "FULL_PROFILE");
    case CL_DEVICE_EXTENSIONS: return reply.text(posed.extensions);
    case CL_DEVICE_TYPE: return reply.value<cl_device_type>(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_MAX_COMPUTE_UNITS: return reply.value(posed.compute_units);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return reply.value(group);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return reply.value(
          std::array{group, group, posed.unified_memory ? group : std::min<std::size_t>(group, 64)});
    case CL_DEVICE_LOCAL_MEM_SIZE: return reply.value(posed.local_memory);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return reply.value(posed.global_memory);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return reply.value<cl_ulong>(1 << 20);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return reply.value(posed.max_allocation);
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return reply.value<cl_ulong>(64 << 10);
    case CL_DEVICE_ADDRESS_BITS: return reply.value<cl_uint>(posed.ancient ? 32 : 64);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return reply.value<cl_bool>(posed.unified_memory);
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return reply.value<cl_device_fp_config>((posed.embedded ? 0 : CL_FP_INF_NAN) | CL_FP_ROUND_TO_NEAREST |
                                              (posed.denormals ? CL_FP_DENORM : 0));
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      if (!posed.fp64) return posed.ancient ? CL_INVALID_VALUE : reply.value<cl_device_fp_config>(0);
      [[fallthrough]];
    default: return real.clGetDeviceInfo(device, what, room, destination, size);
  }
}

cl_int get_work_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                           std::size_t room, void* destination, std::size_t* size) {
  if (pose() && what == CL_KERNEL_WORK_GROUP_SIZE)
    return Reply{room, destination, size}.value(pose().kernel_work_group);
  return real.clGetKernelWorkGroupInfo(kernel, device, what, room, destination, size);
}

template <class... Arguments>
void replace_with_refusal(cl_int (*&entry)(Arguments...)) {
  entry = [](Arguments...) { return CL_INVALID_OPERATION; };
}

}  // namespace

void wrap_queries(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = get_platform_info;
  table.clGetDeviceIDs = get_device_ids;
  table.clGetDeviceInfo = get_device_info;
  table.clGetKernelWorkGroupInfo = get_work_group_info;
  if (has_fault("no-argument-info")) replace_with_refusal(table.clGetKernelArgInfo);
  if (!pose().ancient) return;
  // An OpenCL 1.1 driver's table ends before these, so that calling one is a crash.
  const std::size_t kept = offsetof(cl_icd_dispatch, clCreateSubDevices);
  std::memset(reinterpret_cast<char*>(&table) + kept, 0,
              offsetof(cl_icd_dispatch, clCreateFromGLTexture) - kept);
}

}  // namespace test_driver
