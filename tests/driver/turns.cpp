// Lets one thread at a time into the wrapped driver. Oclgrind's queue breaks if two enqueue at once, although
// OpenCL allows that.
#include <mutex>

#include "driver.hpp"
#include "opencl/api.hpp"

namespace test_driver {
namespace {

std::recursive_mutex turn;

template <auto entry, class Result, class... Arguments>
void make_exclusive(Result (*&function)(Arguments...)) {
  static const auto unguarded = function;
  function = [](Arguments... arguments) {
    const std::lock_guard lock(turn);
    return unguarded(arguments...);
  };
}

}  // namespace

void wrap_turns(cl_icd_dispatch& table) {
  if (setting("OCL_TEST_WRAPS").empty()) return;
#define EXCLUSIVE(name) make_exclusive<&cl_icd_dispatch::cl##name>(table.cl##name);
  CLSERVE_OPENCL_FUNCTIONS(EXCLUSIVE)
#undef EXCLUSIVE
}

}  // namespace test_driver
