#include <unistd.h>

#include <cstdlib>
#include <map>

#include "driver.hpp"

namespace test_driver {
namespace {

constexpr cl_ulong kib = 1 << 10;
constexpr cl_ulong mib = 1 << 20;
constexpr cl_ulong gib = 1 << 30;

Pose chosen_pose() {
  const std::string common =
      "cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics cl_khr_local_int32_base_atomics";
  const std::map<std::string, Pose> poses{
      {"", {}},
      {"mali-g610",
       {.name = "Mali-G610",
        .vendor = "ARM",
        .platform = "ARM Platform",
        .version = "OpenCL 2.1",
        .extensions = common + " cl_arm_printf",
        .compute_units = 4,
        .work_group = 1024,
        .local_memory = 32 * kib,
        .global_memory = 4 * gib,
        .max_allocation = 4 * gib}},
      {"adreno-830",
       {.name = "QUALCOMM Adreno(TM) 830",
        .vendor = "QUALCOMM",
        .platform = "QUALCOMM Snapdragon(TM)",
        .version = "OpenCL 3.0",
        .extensions = common,
        .compute_units = 12,
        .work_group = 1024,
        .local_memory = 32 * kib,
        .global_memory = 4 * gib,
        .max_allocation = gib,
        .denormals = false}},
      {"adreno-320",
       {.name = "QUALCOMM Adreno(TM) 320",
        .vendor = "QUALCOMM",
        .platform = "QUALCOMM Snapdragon(TM)",
        .version = "OpenCL 1.1",
        .extensions = common,
        .compute_units = 4,
        .work_group = 256,
        .local_memory = 8 * kib,
        .global_memory = 512 * mib,
        .max_allocation = 128 * mib,
        .denormals = false,
        .embedded = true,
        .ancient = true}},
      {"minimal",
       {.name = "Minimal Test GPU",
        .vendor = "clserve",
        .platform = "Test Platform",
        .version = "OpenCL 1.2",
        .extensions = common + " cles_khr_int64",
        .compute_units = 1,
        .work_group = 24,
        .local_memory = kib,
        .global_memory = 4 * mib,
        .max_allocation = mib,
        .unified_memory = false,
        .embedded = true}},
      {"discrete",
       {.name = "Discrete Test GPU",
        .vendor = "clserve",
        .platform = "Test Platform",
        .version = "OpenCL 3.0",
        .extensions = common + " cl_khr_fp64",
        .compute_units = 8,
        .work_group = 1024,
        .local_memory = 48 * kib,
        .global_memory = 4 * gib,
        .max_allocation = gib,
        .unified_memory = false,
        .fp64 = true}},
  };
  Pose chosen = poses.at(setting("OCL_TEST_DEVICE"));
  if (const std::uint64_t memory = number_setting("OCL_TEST_MEMORY")) {
    chosen.global_memory = memory;
    chosen.max_allocation = memory / 4;
  }
  const std::uint64_t kernel_limit = number_setting("OCL_TEST_KERNEL_WORK_GROUP");
  chosen.kernel_work_group = kernel_limit > 0 ? kernel_limit : chosen.work_group;
  if (const std::string name = setting("OCL_TEST_PLATFORM"); !name.empty()) chosen.platform = name;
  return chosen;
}

}  // namespace

const Pose& pose() {
  static const Pose chosen = chosen_pose();
  return chosen;
}

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::uint64_t number_setting(const char* name) { return std::strtoull(setting(name).c_str(), nullptr, 10); }

bool has_fault(const std::string& name) {
  return ("," + setting("OCL_TEST_FAULTS") + ",").find("," + name + ",") != std::string::npos;
}

void hang() {
  while (true) ::pause();
}

}  // namespace test_driver
