#pragma once

#include "ops/session.hpp"

namespace clserve {

Task bind_benchmark(const Request& request);

// The powers of two from 1,024 that are below `largest`, and then `largest`.
std::vector<std::uint64_t> benchmark_sizes(std::uint64_t largest);

// The sizes from which the device is quicker than the CPU at every size measured. `sizes` ascend.
BenchmarkReport::Crossover crossover_of(std::string_view op, std::span<const BenchmarkReport::Size> sizes);

}  // namespace clserve
