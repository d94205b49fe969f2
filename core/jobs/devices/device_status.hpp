#pragma once

#include <optional>
#include <vector>

#include "model/device.hpp"
#include "model/sandbox.hpp"
#include "model/stage.hpp"

namespace clserve {

enum class DeviceState { Idle, Ready, Busy, Restarting, Failed };

constexpr std::string_view name_of(DeviceState state) {
  return std::array{"idle", "ready", "busy", "restarting", "failed"}[static_cast<std::size_t>(state)];
}

struct DeviceStatus {
  std::uint32_t id = 0;
  DeviceFacts facts;
  bool is_default = false;
  DeviceState state = DeviceState::Idle;
  std::uint64_t queued = 0;
  std::uint64_t restarts = 0;
  Seconds busy_time{};
  std::vector<StartupStage> startup;  // empty until it has started
  std::string failure;                // why it is failed
  std::optional<double> peak_gbs;
  std::optional<Sandbox> sandbox;
};

}  // namespace clserve
