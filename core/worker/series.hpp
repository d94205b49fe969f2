#pragma once

#include "worker/launcher.hpp"

namespace clserve {

// Runs a series' launches in batches that each last about as long as a pulse may wait, going by `latest`, the
// time of each step's latest launch. It stops early for other jobs, and before a launch that must be
// compiled. Gives the microseconds of each step.
std::vector<double> run_series(Launcher& launcher, const Series& series,
                               std::vector<Clock::duration>& latest);

}  // namespace clserve
