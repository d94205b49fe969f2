#include "jobs/discovery/candidates.hpp"

#include "system/files.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

std::string system_vendors() {
  const bool in_termux = !environment("TERMUX_VERSION").empty();
  return (in_termux ? environment("PREFIX") : "") + "/etc/OpenCL/vendors";
}

Candidate read_icd_file(const std::string& path) {
  const std::string content = read_file(path).value_or("");
  const std::string_view lines = str::trim(content);
  return {std::string(str::trim(lines.substr(0, lines.find('\n')))), path};
}

std::vector<Candidate> one_for_each_remote(const Candidate& pocl) {
  std::vector<Candidate> parts;
  std::vector<std::string> local_devices;
  for (const std::string& device : str::words(environment("POCL_DEVICES"))) {
    if (device != "remote") {
      local_devices.push_back(device);
      continue;
    }
    const std::string variable = str::format("POCL_REMOTE{}_PARAMETERS", parts.size());
    const std::string address = environment(variable.c_str());
    parts.push_back({pocl.library,
                     pocl.named_by,
                     {{"POCL_DEVICES", "remote"}, {"POCL_REMOTE0_PARAMETERS", address}},
                     address.empty() ? variable + " (which is not set)" : address});
  }
  if (parts.empty()) return {pocl};
  if (!local_devices.empty()) {
    parts.insert(parts.begin(),
                 {pocl.library, pocl.named_by, {{"POCL_DEVICES", str::join(local_devices, " ")}}});
  }
  return parts;
}

}  // namespace

std::string vendors_place() {
  for (const char* variable : {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"}) {
    if (std::string place = environment(variable); !place.empty()) return place;
  }
  return system_vendors();
}

std::vector<Candidate> registered_drivers() {
  std::vector<Candidate> drivers;
  for (const std::string& library : str::split(environment("OCL_ICD_FILENAMES"), ':'))
    drivers.push_back({library, "OCL_ICD_FILENAMES"});

  const std::string place = vendors_place();
  const std::vector<std::string> files = list_folder(place);
  const bool bare_name = place.find('/') == std::string::npos;
  if (place.ends_with(".icd")) {
    drivers.push_back(read_icd_file(bare_name ? str::format("{}/{}", system_vendors(), place) : place));
  } else if (files.empty() && place.find(".so", place.rfind('/') + 1) != std::string::npos) {
    drivers.push_back({place, "OCL_ICD_VENDORS"});
  }
  for (const std::string& file : files) {
    if (file.ends_with(".icd")) drivers.push_back(read_icd_file(file));
  }
  return drivers;
}

std::vector<Candidate> known_places() {
  std::vector<Candidate> places{{"libOpenCL.so"}};
#ifdef __ANDROID__
  places.push_back({"libOpenCL-pixel.so"});
  const char* lib = sizeof(void*) == 8 ? "lib64" : "lib";
  for (const char* root : {"/vendor", "/system/vendor"}) {
    for (const char* name : {"libOpenCL.so", "libOpenCL-pixel.so", "egl/libGLES_mali.so", "libPVROCL.so"}) {
      places.push_back({str::format("{}/{}/{}", root, lib, name)});
    }
  }
#else
  for (const char* name :
       {"libOpenCL.so.1", "libnvidia-opencl.so.1", "/usr/local/nvidia/lib64/libnvidia-opencl.so.1",
        "libmali.so", "libmali.so.1", "libMaliOpenCL.so.1", "libPVROCL.so", "libamdocl64.so",
        "/opt/rocm/lib/libamdocl64.so"}) {
    places.push_back({name});
  }
#endif
  return places;
}

std::vector<Candidate> split_remote_devices(const std::vector<Candidate>& candidates) {
  std::vector<Candidate> split;
  for (const Candidate& candidate : candidates) {
    if (candidate.library.find("libpocl") == std::string::npos) {
      split.push_back(candidate);
      continue;
    }
    for (Candidate& part : one_for_each_remote(candidate)) split.push_back(std::move(part));
  }
  return split;
}

}  // namespace clserve
