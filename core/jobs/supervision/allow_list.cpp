#include "jobs/supervision/allow_list.hpp"

#include <set>

#include "system/files.hpp"
#include "system/paths.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// A * stands for the rest of a name.
constexpr std::string_view readable_paths = R"(
    /usr /bin /lib* /nix/store /gnu/store /opt/rocm* /opt/amdgpu* /opt/intel /opt/nvidia /opt/cuda
    /system /system_ext /vendor /odm /apex /linkerconfig /dev/__properties__
    /etc/ld.so.* /etc/alternatives /etc/OpenCL /etc/vulkan /etc/nvidia /etc/drirc /etc/localtime
    /sys/devices /sys/dev /sys/bus /sys/class /sys/module /sys/kernel/mm /sys/fs/cgroup
    /proc/cpuinfo /proc/meminfo /proc/stat /proc/version /proc/devices /proc/modules /proc/filesystems
    /proc/mounts /proc/driver /proc/sys/vm /dev/char)";
constexpr std::string_view device_paths = R"(
    /dev/null /dev/zero /dev/random /dev/urandom /proc/self
    /dev/dri /dev/kfd /dev/dxg /dev/nvidia* /dev/mali* /dev/kgsl* /dev/galcore /dev/pvr* /dev/dma_heap /dev/ion)";
constexpr std::array settings_and_data_in_usr{"/usr/local/etc", "/usr/local/var"};

class AllowList {
 public:
  explicit AllowList(std::vector<std::string> secrets) : secrets_(std::move(secrets)) {
    secrets_.insert(secrets_.end(), settings_and_data_in_usr.begin(), settings_and_data_in_usr.end());
    for (const char* none : {"", "/dev/null"}) std::erase(secrets_, none);
    for (std::string& secret : secrets_) secret = real_path(secret);
  }

  // Of a folder that holds a secret, all else in it.
  void add(const std::string& path, Grant::Access access = Grant::Access::Read) {
    if (::access(path.c_str(), F_OK) != 0 || !seen_.insert(path).second) return;
    const std::string real = real_path(path);
    if (std::ranges::count(secrets_, real) > 0) return;
    if (std::ranges::none_of(secrets_, [&](const std::string& secret) { return is_within(secret, real); }))
      return grants.push_back({path, access});
    for (const std::string& entry : list_folder(real)) {
      if (is_within(real_path(entry), real)) add(entry, access);
    }
  }

  void add_patterns(std::string_view patterns, Grant::Access access) {
    for (const std::string& pattern : str::words(patterns)) {
      if (!pattern.ends_with('*')) {
        add(pattern, access);
        continue;
      }
      const std::size_t name = pattern.rfind('/') + 1;
      for (const std::string& path :
           list_folder(folder_of(pattern), pattern.substr(name, pattern.size() - name - 1)))
        add(path, access);
    }
  }

  // A driver that is installed under a prefix has its compiler and its headers there. Any other folder may be
  // somebody's home, so only its libraries are taken.
  void add_libraries_in(const std::string& folder) {
    const std::string real = real_path(folder) + '/';
    for (const std::string_view name : {"/lib/", "/lib64/"}) {
      const std::size_t at = real.rfind(name);
      if (at == std::string::npos || is_within(real, "/var/lib")) continue;
      const std::string prefix = real.substr(0, at);
      for (const char* part : {"/lib", "/lib64", "/libexec", "/bin", "/share/pocl", "/include/oclgrind"})
        add(prefix + part);
      for (const std::string& entry : list_folder(prefix)) {
        if (entry.find("-linux-", prefix.size()) != std::string::npos) add(entry);  // a linker's sysroot
      }
      return add(folder);
    }
    for (const std::string& path : list_folder(folder)) {
      if (!is_folder(path) && path.find(".so", path.rfind('/')) != std::string::npos) add(path);
    }
  }

  void add_library(const std::string& library) {
    if (library.find('/') == std::string::npos) return;  // the dynamic linker looks for it
    add(library);
    add_libraries_in(folder_of(library));
    add_libraries_in(folder_of(real_path(library)));
  }

  std::vector<Grant> grants;

 private:
  std::vector<std::string> secrets_;
  std::set<std::string> seen_;
};

}  // namespace

std::vector<Grant> allow_list(const Driver& driver, const std::string& scratch,
                              const SandboxOptions& options) {
  const auto paths_in = [&](const char* name) {
    const auto set = driver.variables.find(name);
    return str::split(set == driver.variables.end() ? environment(name) : set->second, ':');
  };

  AllowList list(options.secrets);
  list.add_patterns(device_paths, Grant::Access::Device);
  list.add_patterns(readable_paths, Grant::Access::Read);
  list.add_library(driver.library);
  list.add_library(driver.icd.value_or(""));
  for (const std::string& folder : paths_in("LD_LIBRARY_PATH")) list.add_libraries_in(folder);
  for (const std::string& file : list_folder("/etc/ld.so.conf.d")) {
    for (const std::string& line : str::split(read_file(file).value_or(""), '\n')) {
      if (line.starts_with('/') && !is_within(line, "/usr")) list.add_libraries_in(line);
    }
  }
  for (const char* name : {"COMPILER_PATH", "LIBRARY_PATH", "OCL_ICD_VENDORS", "GALLIUM_PIPE_SEARCH_DIR"}) {
    for (const std::string& path : paths_in(name)) list.add(path);
  }

  for (const std::string& path : options.allowed) list.grants.push_back({path, Grant::Access::Write});
  if (!scratch.empty()) list.grants.push_back({scratch, Grant::Access::Write});
  return std::move(list.grants);
}

}  // namespace clserve
