#pragma once

#include <memory>

#include "protocol/messages.hpp"
#include "worker/engine.hpp"

namespace clserve {

protocol::Listed list_devices(const protocol::List& question);

// Opens the device and sees a kernel run on it, since a device that is listed may still be broken.
std::unique_ptr<Engine> start_engine(const protocol::Start& question, std::vector<StartupStage>& stages);

}  // namespace clserve
