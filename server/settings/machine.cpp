#include "server/settings/machine.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "formats/text/text.hpp"
#include "model/problem.hpp"
#include "server/settings/parse.hpp"
#include "system/files.hpp"
#include "system/str.hpp"

namespace clserve {

std::optional<std::uint64_t> cgroup_memory_limit(const std::string& root) {
  std::optional<std::uint64_t> lowest;
  // Each line is ID:CONTROLLERS:PATH, with no controllers in version 2.
  for (const std::string& line :
       str::split_trimmed(read_file(root + "/proc/self/cgroup").value_or(""), '\n')) {
    const bool version_2 = line.starts_with("0::");
    const std::size_t path = line.find(":/");
    if (path == std::string::npos || !(version_2 || line.find("memory") < path)) continue;

    std::string folder = root + (version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
    std::vector<std::string> steps = str::split_trimmed(line.substr(path + 1), '/');
    steps.insert(steps.begin(), ".");  // in a container, the mount's root is often the group itself
    for (const std::string& step : steps) {
      folder.append("/").append(step);
      const auto text = read_file(folder + (version_2 ? "/memory.max" : "/memory.limit_in_bytes"));
      const auto limit = parse_count(str::trim(text.value_or("")));
      if (limit && (!lowest || *limit < *lowest)) lowest = limit;
    }
  }
  return lowest;
}

std::uint64_t usable_memory() {
  const std::uint64_t physical =
      static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
  return std::min(physical, cgroup_memory_limit().value_or(physical));
}

std::string own_folder(const char* variable, const char* default_in_home) {
  if (const std::string base = environment(variable); !base.empty()) return base + "/clserve";
  const std::string home = environment("HOME");
  return home.empty() ? home : str::format("{}/{}/clserve", home, default_in_home);
}

std::string machine_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

// Asked at run time, since a binary built for Linux runs there too.
bool is_android() {
  return !environment("ANDROID_ROOT").empty() || ::access("/system/build.prop", F_OK) == 0;
}

std::string read_text_file(const std::string& path, const char* flag) {
  const std::optional<std::string> bytes = read_file(path);
  if (!bytes) {
    const std::string cause = std::generic_category().message(errno);
    throw invalid("", str::format("Cannot read {}, the file of {}: {}.", path, flag, cause));
  }
  Budget unlimited;
  return std::string(as_text(Block::copy_of(unlimited, *bytes), path, unlimited).view());
}

}  // namespace clserve
