#pragma once

#include <array>
#include <string>
#include <string_view>

#include "system/clock.hpp"

namespace clserve {

// A stretch of a job's time.
struct Stage {
  enum class Name {
    Receive,
    Decode,
    Queue,
    Build,
    Allocate,
    Generate,
    Upload,
    Compile,
    Kernel,
    Download,
    Verify
  };
  Name name = Name::Receive;
  bool on_device = false;
  Time start;
  Clock::duration duration{};
};

constexpr std::string_view name_of(Stage::Name name) {
  return std::array{"receive", "decode",  "queue",  "build",    "allocate", "generate",
                    "upload",  "compile", "kernel", "download", "verify"}[static_cast<std::size_t>(name)];
}

inline Stage host_stage_since(Stage::Name name, Time start) {
  return {name, false, start, Clock::now() - start};
}

// A stretch of a device's start: "enumerate", "create_context", ...
struct StartupStage {
  std::string name;
  Time start;
  Clock::duration duration{};
};

}  // namespace clserve
