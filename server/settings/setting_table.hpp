#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "server/settings/settings.hpp"

namespace clserve {

// The one declaration of a setting, from which its flag, its variable and its TOML key all follow.
struct Setting {
  enum class Kind { Value, Switch, List };

  std::string name;  // the TOML key
  std::string placeholder;
  std::string fallback;  // empty if there is none, or if it depends on the machine
  std::string help;
  // Throws a Problem whose detail says what the setting must be.
  std::function<void(Settings&, const std::vector<std::string>&)> assign;
  Kind kind = Kind::Value;

  std::string flag() const;
  std::string variable() const;
};

const std::vector<Setting>& setting_table();

Settings default_settings();
// It depends on the other settings, so default_settings leaves it 0.
std::uint64_t default_max_body(const Settings& settings);

}  // namespace clserve
