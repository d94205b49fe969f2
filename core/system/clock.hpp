#pragma once

#include <chrono>

namespace clserve {

// CLOCK_MONOTONIC, which the daemon and its workers share.
using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Seconds = std::chrono::duration<double>;

inline double microseconds(Clock::duration span) {
  return std::chrono::duration<double, std::micro>(span).count();
}

inline Time after(Seconds span) { return Clock::now() + std::chrono::duration_cast<Clock::duration>(span); }

}  // namespace clserve
