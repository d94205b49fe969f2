// What the program does. Each returns its exit status.
#pragma once

#include "server/settings/settings.hpp"

namespace clserve {

// Serves until SIGTERM or SIGINT.
int serve(const Settings& settings);

int doctor(const Settings& settings, bool as_json);

}  // namespace clserve
