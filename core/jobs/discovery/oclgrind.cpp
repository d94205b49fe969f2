#include "jobs/discovery/oclgrind.hpp"

#include <algorithm>
#include <filesystem>

#include "jobs/discovery/probe.hpp"
#include "model/problem.hpp"
#include "system/files.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr Seconds patience_for_oclgrind{30};
constexpr std::uint64_t simulated_memory = 16 << 20;  // it keeps a record of its own for each byte

// Its library is where its own command would look.
std::optional<std::string> oclgrind_library() {
  const std::string path = environment("PATH");
  for (const std::string& folder : str::split(path.empty() ? "/usr/local/bin:/usr/bin" : path, ':')) {
    std::error_code absent;
    const std::filesystem::path command = std::filesystem::canonical(folder + "/oclgrind", absent);
    if (absent) continue;
    for (const char* lib : {"lib/oclgrind", "lib64/oclgrind", "lib", "lib64"}) {
      const std::filesystem::path library = command.parent_path().parent_path() / lib / "liboclgrind-rt.so";
      if (std::filesystem::exists(library, absent)) return library.string();
    }
  }
  return std::nullopt;
}

std::map<std::string, std::string> oclgrind_variables(const DeviceFacts& like) {
  const auto limit = [](std::uint64_t value) {
    return std::to_string(std::clamp<std::uint64_t>(value, 1, simulated_memory));
  };
  std::map<std::string, std::string> variables{
      {"OCLGRIND_DATA_RACES", "1"},
      // Optimising and inlining merge lines, drop accesses, and emit instructions that Oclgrind lacks.
      {"OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable -Dalways_inline= -D__always_inline__="},
      {"OCLGRIND_NUM_THREADS", "1"},          // so that a job always gets the same findings
      {"OCLGRIND_MAX_ERRORS", "2000000000"},  // in the worker's whole life
      {"OCLGRIND_GLOBAL_MEM_SIZE", limit(simulated_memory)},
      {"OCLGRIND_CONSTANT_MEM_SIZE", limit(like.max_constant_buffer)},
      {"OCLGRIND_LOCAL_MEM_SIZE", limit(like.local_memory)},
      {"OCLGRIND_MAX_WGSIZE", limit(like.max_work_group_size)}};
  for (const char* unwanted : {"QUICK", "INTERACTIVE", "UNIFORM_WRITES", "UNINITIALIZED", "CHECK_API"})
    variables[std::string("OCLGRIND_") + unwanted] = "0";
  // With a log that it cannot open, it reports on standard error, where the daemon reads.
  if (!environment("OCLGRIND_LOG").empty()) variables["OCLGRIND_LOG"] = "";
  return variables;
}

struct OclgrindSearch {
  Finding finding;
  std::optional<FoundDevice> device;
};

OclgrindSearch search_for_oclgrind(const DeviceFacts& like) {
  const std::optional<std::string> library = oclgrind_library();
  if (!library) {
    return {{Finding::Level::Info,
             "`sanitize` is not available: Oclgrind is not installed, or not on clserve's PATH.",
             "sudo apt install oclgrind"}};
  }
  const Probe probe =
      Prober({}, "", patience_for_oclgrind).probe({*library, "PATH", oclgrind_variables(like)});
  if (probe.devices.empty()) {
    return {{Finding::Level::Info,
             str::format("`sanitize` is not available: Oclgrind's {} does not work ({}).", *library,
                         probe.detail.empty() ? "it lists no device" : probe.detail),
             "sudo apt reinstall oclgrind"}};
  }
  const DeviceFacts& facts = probe.devices.front();
  return {{Finding::Level::Info, str::format("`sanitize` is available, on {}.", facts.driver_version)},
          FoundDevice{.driver = probe.driver, .facts = facts, .is_sanitizer = true}};
}

}  // namespace

FoundDevice find_oclgrind(const DeviceFacts& like) {
  OclgrindSearch search = search_for_oclgrind(like);
  if (search.device) return std::move(*search.device);
  throw invalid("sanitize", str::format("{} On the daemon's machine, run `{}`. No restart is needed.",
                                        search.finding.message, search.finding.fix));
}

Finding oclgrind_finding() { return search_for_oclgrind({}).finding; }

}  // namespace clserve
