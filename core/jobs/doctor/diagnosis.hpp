#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace clserve {

struct Finding {
  enum class Level { Info, Warning, Error };
  Level level = Level::Info;
  std::string message;
  std::string fix;  // empty if there is nothing to mend
};

constexpr std::string_view name_of(Finding::Level level) {
  return std::array{"info", "warning", "error"}[static_cast<std::size_t>(level)];
}

struct Diagnosis {
  void add_folder_error(std::string message, std::string fix) {
    folder_is_whole = false;
    findings.push_back({Finding::Level::Error, std::move(message), std::move(fix)});
  }

  bool kernel_ran = false;
  bool ok = false;  // and --device matches a device
  bool folder_is_whole = true;
  std::vector<Finding> findings;
};

}  // namespace clserve
