#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace clserve {

#ifdef __ANDROID__
inline constexpr const char* icd_loader = "libOpenCL.so";  // Termux's; libraries have no versions there
#else
inline constexpr const char* icd_loader = "libOpenCL.so.1";
#endif

// How a worker reaches one OpenCL driver, and no other.
struct Driver {
  std::string library;             // what the worker opens
  std::optional<std::string> icd;  // if that is a loader: the one driver that it is shown, or "" for none
  std::map<std::string, std::string> variables;  // set for it, over the daemon's own
};

// A worker's environment: what drivers read of the daemon's, and so none of its secrets. One that is
// `confined` has its home and its caches in `scratch`.
std::vector<std::string> worker_environment(const Driver& driver, const std::string& scratch, bool confined);

}  // namespace clserve
