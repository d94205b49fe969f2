// Makes one call fail, with any status. A test asks by writing the file that OCL_TEST_FAILURE names:
// "clFinish -6 2" lets two calls of clFinish pass, and fails the third. The file is then deleted.
#include <cstdio>
#include <fstream>
#include <mutex>
#include <tuple>

#include "driver.hpp"
#include "opencl/api.hpp"

namespace test_driver {
namespace {

cl_int status_due(const char* call) {
  static std::mutex mutex;
  static const std::string path = setting("OCL_TEST_FAILURE");
  const std::lock_guard lock(mutex);
  std::string wanted;
  cl_int status = CL_SUCCESS;
  int passes = 0;
  if (!(std::ifstream(path) >> wanted >> status >> passes) || wanted != call) return CL_SUCCESS;
  if (passes > 0) {
    std::ofstream(path) << call << ' ' << status << ' ' << passes - 1;
    return CL_SUCCESS;
  }
  std::remove(path.c_str());
  return status;
}

template <auto entry, class Result, class... Arguments>
void make_fallible(const char* call, Result (*&function)(Arguments...)) {
  static const char* const name = call;
  static const auto sound = function;
  function = [](Arguments... arguments) -> Result {
    const cl_int status = status_due(name);
    if (status == CL_SUCCESS) return sound(arguments...);
    if constexpr (std::is_pointer_v<Result>) {
      *std::get<sizeof...(Arguments) - 1>(std::tie(arguments...)) = status;
      return nullptr;
    } else {
      return status;
    }
  };
}

}  // namespace

void wrap_failures(cl_icd_dispatch& table) {
  if (setting("OCL_TEST_FAILURE").empty()) return;
#define FALLIBLE(name) make_fallible<&cl_icd_dispatch::cl##name>("cl" #name, table.cl##name);
  CLSERVE_OPENCL_FUNCTIONS(FALLIBLE)
  FALLIBLE(GetKernelArgInfo)
#undef FALLIBLE
}

}  // namespace test_driver
