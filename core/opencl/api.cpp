#include "opencl/api.hpp"

#include <dlfcn.h>

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve::cl {

void load_library(const std::string& library) {
  // Never closed: drivers leave threads behind.
  void* const loaded = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!loaded) throw Problem(Code::NoDevice, ::dlerror());

  // A Pixel's libOpenCL-pixel.so must be switched on, and then hands out the functions itself.
  const auto enable = reinterpret_cast<void (*)()>(::dlsym(loaded, "enableOpenCL"));
  const auto hand_out = reinterpret_cast<void* (*)(const char*)>(::dlsym(loaded, "loadOpenCLPointer"));
  if (enable) enable();

  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(hand_out ? hand_out(name) : ::dlsym(loaded, name));
    return function != nullptr;
  };
  const auto require = [&](auto& function, const char* name) {
    if (!find(function, name))
      throw Problem(Code::NoDevice, str::format("{} does not export {}", library, name));
  };
  require(api.GetPlatformIDs, "clGetPlatformIDs");  // the telling one, if it is no OpenCL library at all
#define CLSERVE_REQUIRE(name) require(api.name, "cl" #name);
  CLSERVE_OPENCL_FUNCTIONS(CLSERVE_REQUIRE)
#undef CLSERVE_REQUIRE
#define CLSERVE_FIND(name) api.has_images &= find(api.name, "cl" #name);
  CLSERVE_IMAGE_FUNCTIONS(CLSERVE_FIND)
#undef CLSERVE_FIND
  find(api.GetKernelArgInfo, "clGetKernelArgInfo");
}

}  // namespace clserve::cl
