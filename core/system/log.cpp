#define FMT_HEADER_ONLY
#define SPDLOG_FMT_EXTERNAL
#include "system/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

namespace clserve::log {
namespace {

spdlog::logger& logger() {
  // Never destroyed: threads may still log while the process exits.
  static spdlog::logger* const instance = [] {
    auto* made = new spdlog::logger("clserve", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return *instance;
}

spdlog::level::level_enum translate(Level level) {
  using namespace spdlog::level;
  return std::array{spdlog::level::debug, spdlog::level::info, warn, err, off}[static_cast<int>(level)];
}

}  // namespace

void set_level(Level level) { logger().set_level(translate(level)); }

bool enabled(Level level) { return logger().should_log(translate(level)); }

void write(Level level, std::string_view message) {
  if (!enabled(level)) return;
  std::string line;
  for (const unsigned char byte : message) {
    if (byte < 0x20 || byte == 0x7f) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += static_cast<char>(byte);
    }
  }
  logger().log(translate(level), spdlog::string_view_t(line));
}

}  // namespace clserve::log
