// The two ways in: as an ICD, and as a library that exports the API itself. Every OpenCL object starts with a
// pointer to its driver's table of functions, so the wrapped driver's objects become ours when its table is
// overwritten.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "driver.hpp"
#include "opencl/api.hpp"

namespace test_driver {
namespace {

cl_int get_platform_ids(cl_uint room, cl_platform_id* platforms, cl_uint* count);

struct Wrapped {
  cl_platform_id platform = nullptr;
  cl_icd_dispatch* table = nullptr;
};

void make_writable(cl_icd_dispatch* table) {
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(table) % ::sysconf(_SC_PAGESIZE);
  if (::mprotect(reinterpret_cast<char*>(table) - into_page, into_page + sizeof *table,
                 PROT_READ | PROT_WRITE) != 0) {
    std::abort();
  }
}

Wrapped wrap_driver() {
  const std::string chosen = setting("OCL_TEST_WRAPS");
  void* library = ::dlopen(chosen.empty() ? "libpocl.so.2" : chosen.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    std::fprintf(stderr, "The test driver has nothing to wrap: %s\n", ::dlerror());
    std::abort();
  }
  const auto find =
      reinterpret_cast<void* (*)(const char*)>(::dlsym(library, "clGetExtensionFunctionAddress"));
  Wrapped made;
  reinterpret_cast<decltype(&get_platform_ids)>(find("clIcdGetPlatformIDsKHR"))(1, &made.platform, nullptr);
  made.table = *reinterpret_cast<cl_icd_dispatch**>(made.platform);
  real = *made.table;
  make_writable(made.table);
  made.table->clGetPlatformIDs = get_platform_ids;
  wrap_queries(*made.table);
  wrap_compiler(*made.table);
  wrap_memory(*made.table);
  wrap_launches(*made.table);
  wrap_failures(*made.table);
  wrap_turns(*made.table);
  if (pose().vendor == "ARM") std::puts("arm_release_ver: a banner, as libmali prints one");
  return made;
}

const Wrapped& wrapped() {
  static const Wrapped made = wrap_driver();
  return made;
}

cl_int get_platform_ids(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  if (has_fault("abort-when-listed")) std::abort();
  if (has_fault("hang-when-listed")) hang();
  const bool none = has_fault("no-platform");
  if (count) *count = none ? 0 : 1;
  if (none) return CL_PLATFORM_NOT_FOUND_KHR;
  if (room > 0) platforms[0] = wrapped().platform;
  return CL_SUCCESS;
}

template <auto entry, class Function>
struct Forwarder;

template <auto entry, class Result, class... Arguments>
struct Forwarder<entry, Result (*)(Arguments...)> {
  static Result call(Arguments... arguments) { return (wrapped().table->*entry)(arguments...); }
};

}  // namespace
}  // namespace test_driver

// An indirect function takes its parameters from its declaration, which saves spelling each out.
#define FORWARDER(name) &test_driver::Forwarder<&cl_icd_dispatch::cl##name, decltype(&cl##name)>::call
#define EXPORT(name)                                               \
  decltype(&cl##name) resolve_##name() { return FORWARDER(name); } \
  decltype(cl##name) cl##name __attribute__((ifunc("resolve_" #name)));

extern "C" {

CLSERVE_OPENCL_FUNCTIONS(EXPORT)
CLSERVE_IMAGE_FUNCTIONS(EXPORT)
EXPORT(GetKernelArgInfo)

void* clGetExtensionFunctionAddress(const char* name) {
  if (test_driver::has_fault("no-icd")) return nullptr;
  if (std::string_view(name) == "clIcdGetPlatformIDsKHR")
    return reinterpret_cast<void*>(&test_driver::get_platform_ids);
  if (std::string_view(name) == "clGetPlatformInfo")
    return reinterpret_cast<void*>(FORWARDER(GetPlatformInfo));
  return nullptr;
}
}
