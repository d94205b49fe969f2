#include "jobs/supervision/driver.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "jobs/supervision/scratch.hpp"
#include "system/files.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

bool drivers_read(const std::string& name) {
  static constexpr std::array exact{"PATH",
                                    "HOME",
                                    "TMPDIR",
                                    "LANG",
                                    "TZ",
                                    "DISPLAY",
                                    "XDG_CACHE_HOME",
                                    "XDG_RUNTIME_DIR",
                                    "COMPILER_PATH",
                                    "LIBRARY_PATH",
                                    "DRI_PRIME",
                                    "NEOReadDebugKeys",
                                    "OverrideGpuAddressSpace",
                                    "OverrideDefaultFP64Settings",
                                    "cl_cache_dir"};
  static constexpr std::array prefixes{
      "LD_",      "OCL",    "OPENCL_", "CL_",      "POCL_",   "CUDA_", "NVIDIA_", "__GL_", "__NV_",
      "RUSTICL_", "MESA_",  "LP_",     "GALLIUM_", "PAN_",    "MALI_", "HSA_",    "ROC",   "HIP_",
      "GPU_",     "AMD_",   "NEO_",    "ZE_",      "IGC_",    "CLVK_", "VK_",     "QEMU_", "ANDROID_",
      "ASAN_",    "UBSAN_", "TSAN_",   "LSAN_",    "MALLOC_", "LLVM_"};
  static constexpr std::array secret_words{"token", "secret", "pass", "key", "credential"};
  const std::string lower = str::lowercase(name);
  const auto in_name = [&](const char* word) { return lower.find(word) != std::string::npos; };
  const auto starts_name = [&](const char* prefix) { return name.starts_with(prefix); };
  return std::ranges::count(exact, name) > 0 ||
         (std::ranges::any_of(prefixes, starts_name) && std::ranges::none_of(secret_words, in_name));
}

// Every loader takes a folder of .icd files. Only Debian's also takes a library's name.
std::string vendors_naming(const std::string& icd, const std::string& scratch) {
  std::string folder = scratch + "/vendors/";
  if (icd.empty()) return folder;
  const bool written =
      !scratch.empty() && replace_file(folder + "driver.icd", icd + "\n", PowerCut::MayDamageIt);
  return written ? folder : icd;
}

}  // namespace

std::vector<std::string> worker_environment(const Driver& driver, const std::string& scratch, bool confined) {
  std::map<std::string, std::string> variables = driver.variables;
  for (char** entry = environ; *entry; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (drivers_read(name)) variables.emplace(name, environment(name.c_str()));
  }
  if (driver.icd) {
    variables.erase("OCL_ICD_FILENAMES");
    variables["OCL_ICD_VENDORS"] = vendors_naming(*driver.icd, scratch);
  }
  if (confined && !scratch.empty()) {
    for (const char* name : {"POCL_CACHE_DIR", "CUDA_CACHE_PATH", "MESA_SHADER_CACHE_DIR", "NEO_CACHE_DIR",
                             "cl_cache_dir", "XDG_CACHE_HOME"})
      variables.erase(name);
    variables["HOME"] = variables["TMPDIR"] = scratch + Scratch::home;
  }
  if (!scratch.empty() && variables.emplace("POCL_CACHE_DIR", scratch + Scratch::driver_cache).second) {
    variables.emplace("POCL_KERNEL_CACHE", "0");  // so that it deletes a released program's files
  }

  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(str::format("{}={}", name, value));
  return entries;
}

}  // namespace clserve
