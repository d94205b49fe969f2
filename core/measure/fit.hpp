// How much data, how much time and how large a work-group a measurement may take.
#pragma once

#include "measure/timed_op.hpp"
#include "model/device.hpp"
#include "model/memory/budget.hpp"
#include "ops/session.hpp"

namespace clserve {

// No launch begins that is expected to take longer. A mobile GPU may be reset after half a second.
inline constexpr double longest_launch_us = 200'000;

// The most that a measurement keeps on the device at once.
std::uint64_t device_room(const DeviceFacts& device);

// Enough bytes that the device's caches hardly help, if it has room for them.
std::uint64_t bytes_past_caches(const DeviceFacts& device);

// As much of `wanted` as the budget can give, and at most half of its limit, since other jobs go on.
// Throws out_of_memory if that is too little to measure anything.
std::uint64_t host_room(Budget& budget, std::uint64_t wanted);

// The arrays of full length that a launch reads and writes.
inline std::uint64_t arrays_moved(const TimedOp& op) { return op.arity() + (op.reducer ? 0 : 1); }

// Ascending odd counts, each about four times the one before, from a few hundred to about `largest`.
// One launch's time then bounds the next one's, and no vector or work-group divides a count.
std::vector<std::uint64_t> counts_up_to(std::uint64_t largest);

// How many passes of `each_us` to time, so that together they take about `total_us`.
std::uint32_t passes_within(double total_us, double each_us);

// `tiling`, with a smaller work-group if the device refuses its own for this op.
Tiling launchable(const Tiling& tiling, const TimedOp& op, DType dtype, Session& session);

}  // namespace clserve
