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
  bool kernel_ran = false;
  bool ok = false;  // and --device matches a device
  std::vector<Finding> findings;
};

}  // namespace clserve
