#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "system/clock.hpp"
#include "system/log.hpp"

namespace clserve {

struct Settings {
  std::string config;  // the file that some of them came from
  std::string host;
  std::uint16_t port = 0;
  std::string device;
  std::string cache_dir;
  std::string data_dir;
  std::string token;
  std::string token_file;
  std::string tokens;
  bool no_auth = false;
  std::vector<std::string> allowed_hosts;
  std::vector<std::string> allowed_origins;
  bool no_kernels = false;
  bool no_sandbox = false;
  bool require_sandbox = false;
  std::vector<std::string> sandbox_allow;
  std::uint64_t max_body = 0;
  std::uint64_t max_memory = 0;
  std::uint64_t max_queue = 0;
  Seconds timeout{};
  Seconds client_timeout{};
  std::string opencl_library;
  std::vector<std::string> driver_env;
  log::Level log_level = log::Level::Info;
};

// What the program was started for.
struct Invocation {
  enum class Command { Serve, Doctor, DoctorAsJson, Print };
  Command command = Command::Serve;
  Settings settings;
  std::string text;  // to print: the help or the version
};

// Takes each setting from its flag, else its variable, else the TOML file, else its default.
// Throws a Problem that names a bad or unknown one.
Invocation read_invocation(int argc, const char* const* argv);

}  // namespace clserve
