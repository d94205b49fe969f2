#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clserve {

// What is built. Two programs are the same if all of this is.
struct Program {
  std::string source;
  std::string options;
  bool from_user = false;   // its kernels' signatures are wanted
  bool on_trial = false;    // a tuning candidate, which is not worth keeping
  bool single_use = false;  // its variables would outlast a launch, so each pass needs a build of its own

  bool operator==(const Program&) const = default;
};

// From the cheapest to the dearest.
enum class ProgramOrigin { Memory, Disk, Built };

constexpr std::string_view name_of(ProgramOrigin origin) {
  return std::array{"memory", "disk", "built"}[static_cast<std::size_t>(origin)];
}

struct Parameter {
  enum class Space { Private, Global, Constant, Local };
  std::string name;
  std::string type;  // as the driver reports it: "float4*", or a typedef's name
  Space space = Space::Private;
  bool is_const = false;
};

constexpr std::string_view name_of(Parameter::Space space) {
  return std::array{"private", "global", "constant", "local"}[static_cast<std::size_t>(space)];
}

struct KernelInfo {
  std::string name;
  std::uint32_t parameter_count = 0;
  std::optional<std::vector<Parameter>> parameters;  // absent if the driver reports none
  std::uint64_t max_work_group_size = 0;
  std::vector<std::uint64_t> required_local;  // reqd_work_group_size: three lengths, or none
  std::uint64_t local_memory = 0;             // what the kernel itself declares
};

struct ProgramInfo {
  std::vector<KernelInfo> kernels;
  std::string build_log;
};

// One entry of a device's program cache.
struct CachedProgram {
  std::string id;
  std::vector<std::string> kernels;
  std::string options;
  bool from_user = false;
  ProgramOrigin origin = ProgramOrigin::Built;  // how it came into memory
  double build_us = 0;
  std::uint64_t hits = 0;
};

}  // namespace clserve
