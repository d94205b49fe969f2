// The decisions of `benchmark`.
#include "measure/benchmark.hpp"

#include "catch.hpp"
#include "measure/fit.hpp"
#include "problems.hpp"
#include "tuned_gpu.hpp"

namespace clserve {
namespace {

TEST_CASE("a crossover is the size from which the device wins at every size") {
  const auto crossover = [](const std::vector<double>& kernel_us) {
    std::vector<BenchmarkReport::Size> sizes;
    std::uint64_t n = 0;
    for (const double us : kernel_us) {
      sizes.push_back({"sum", ++n, 10, us, us + 5});
      sizes.push_back({"max", n, 10, 99, 99});
    }
    const auto found = crossover_of("sum", sizes);
    return std::vector{found.resident_n.value_or(0), found.end_to_end_n.value_or(0)};
  };
  using Sizes = std::vector<std::uint64_t>;
  CHECK(crossover({20, 8, 2}) == Sizes{2, 3});
  CHECK(crossover({1, 1, 1}) == Sizes{1, 1});
  CHECK(crossover({1, 20, 8, 8}) == Sizes{3, 0});
  CHECK(crossover({1, 1, 10}) == Sizes{0, 0});
  CHECK(crossover({0, 8}) == Sizes{2, 0});
  CHECK(benchmark_sizes(4096) == Sizes{1024, 2048, 4096});
  CHECK(benchmark_sizes(3000) == Sizes{1024, 2048, 3000});
  CHECK(benchmark_sizes(1) == Sizes{1});
}

TEST_CASE("measurements fit the device and the memory that is left") {
  DeviceFacts device = tuned_gpu();
  CHECK(bytes_past_caches(device) == 1 << 20);
  device.global_memory = 16ULL << 30;
  device.global_cache = 200 << 20;
  CHECK(bytes_past_caches(device) == 1600 << 20);

  Budget budget(64 << 20);
  CHECK(host_room(budget, 1000) == 1000);
  CHECK(host_room(budget, 1 << 30) == 32 << 20);
  Budget::Lease held = budget.take(59 << 20);
  CHECK(host_room(budget, 1 << 30) == 4 << 20);
  held.resize(64 << 20);
  CHECK(problem_from([&] { host_room(budget, 1 << 30); }).code == Code::OutOfMemory);
}

}  // namespace
}  // namespace clserve
