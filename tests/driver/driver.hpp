// An OpenCL driver for tests. It wraps PoCL or Oclgrind, poses as another device, and fails on request.
// tests/drivers.py lists the environment variables that steer it.
#pragma once

#include <CL/cl_icd.h>

#include <cstdint>
#include <cstring>
#include <string>

namespace test_driver {

struct Pose {
  std::string name;  // empty: the wrapped device as it is
  std::string vendor;
  std::string platform;
  std::string version;
  std::string extensions;
  cl_uint compute_units = 0;
  std::size_t work_group = 0;
  cl_ulong local_memory = 0;
  cl_ulong global_memory = 0;
  cl_ulong max_allocation = 0;
  bool unified_memory = true;
  bool fp64 = false;
  bool denormals = true;
  bool embedded = false;  // that profile, whose floats fall short of IEEE 754
  bool ancient = false;   // OpenCL 1.1, with 32-bit addresses and no 64-bit integers
  std::size_t kernel_work_group = 0;

  explicit operator bool() const { return !name.empty(); }
  bool prints_by_callback() const { return extensions.find("cl_arm_printf") != std::string::npos; }
};

// Where a clGet...Info call wants its answer.
struct Reply {
  std::size_t room;
  void* destination;
  std::size_t* size;

  cl_int bytes(const void* from, std::size_t count) const {
    if (destination && room < count) return CL_INVALID_VALUE;
    if (destination) std::memcpy(destination, from, count);
    if (size) *size = count;
    return CL_SUCCESS;
  }
  template <class Value>
  cl_int value(const Value& answer) const {
    return bytes(&answer, sizeof answer);
  }
  cl_int text(const std::string& answer) const { return bytes(answer.c_str(), answer.size() + 1); }
};

const Pose& pose();
std::string setting(const char* name);
std::uint64_t number_setting(const char* name);  // 0 if it is not set
bool has_fault(const std::string& name);
[[noreturn]] void hang();

std::string source_of(cl_program program);
// With the fault one-compiler-lock, waits for the build that is under way.
void await_compiler();

// The wrapped driver's own functions.
inline cl_icd_dispatch real;

// Each puts its wrappers in the table.
void wrap_queries(cl_icd_dispatch& table);
void wrap_compiler(cl_icd_dispatch& table);
void wrap_memory(cl_icd_dispatch& table);
void wrap_launches(cl_icd_dispatch& table);
// These two go around the others' wrappers.
void wrap_failures(cl_icd_dispatch& table);
void wrap_turns(cl_icd_dispatch& table);

}  // namespace test_driver
