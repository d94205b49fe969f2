#include "measure/benchmark.hpp"

#include <bit>

#include "measure/fit.hpp"
#include "measure/rates.hpp"
#include "measure/sample.hpp"
#include "ops/host_loops.hpp"
#include "ops/statistics.hpp"
#include "ops/tuning.hpp"

namespace clserve {
namespace {

constexpr std::array compared_ops{&vector_add_op, &sum_op, &argmax_op};
constexpr DType compared_dtype = DType::Float32;
constexpr std::uint64_t usual_largest_n = 1 << 26;
constexpr double progress_of_rates = 0.2;

std::uint64_t largest_fitting(std::uint64_t wanted, Session& session) {
  // vector_add needs most: three arrays on the device, and on the host both sides' results.
  constexpr std::uint64_t size = size_of(compared_dtype);
  const std::uint64_t on_device = std::min(wanted, device_room(session.device()) / (3 * size));
  const std::uint64_t fitting = host_room(session.budget(), on_device * 4 * size) / (4 * size);
  return fitting == wanted ? wanted : std::bit_floor(fitting);
}

// A size's claim on the time. Small ones need rounds rather than long ones.
double weight_of(std::uint64_t n) { return 1 + static_cast<double>(n) / (1 << 22); }

// The three are timed in turns, so that whatever else the machine does slows them alike.
BenchmarkReport::Size compare_at(const TimedOp& op, std::uint64_t n, Seconds time, Session& session) {
  constexpr std::size_t most_rounds = 25;
  const Time enough = after(time);
  Sample sample(op, compared_dtype, {n}, session);
  const Tiling tiling =
      launchable(usual_tiling(op.reducer, compared_dtype, session), op, compared_dtype, session);
  TimedCall from_host = sample.call;
  for (Operand& operand : from_host.operands) operand.lasting = false;

  double pass_us = 0;
  {  // also the warm-up, in which a driver may still compile
    const Execution first = execute(from_host, tiling, {.repeat = 1}, session);
    sample.check(first.result);
    sample.expected.reset();
    pass_us = first.profile.min_us;
  }
  const ExecuteOptions resident{.repeat = passes_within(5000, pass_us), .download = false};
  const HostCall host(op.reducer, sample.call.operands, session.budget());
  std::vector<double> cpu;
  std::vector<double> kernel;
  std::vector<double> end_to_end;
  while (cpu.empty() || (cpu.size() < most_rounds && Clock::now() < enough)) {
    kernel.push_back(execute(sample.call, tiling, resident, session).profile.median_us);
    end_to_end.push_back(execute(from_host, tiling, {}, session).end_to_end_us());
    cpu.push_back(time_host_loop(op.reducer, host));
  }
  return {std::string(op.name), n, median(cpu), median(kernel), median(end_to_end)};
}

// With `stop_in_time`, it leaves out the sizes that would take it well past `end`.
std::vector<BenchmarkReport::Size> compare_by_size(std::uint64_t largest, Time end, bool stop_in_time,
                                                   Session& session) {
  const std::vector<std::uint64_t> sizes = benchmark_sizes(largest);
  double all_weight = 0;
  for (const std::uint64_t n : sizes) all_weight += weight_of(n) * compared_ops.size();

  std::vector<BenchmarkReport::Size> rows;
  double weight_left = all_weight;
  for (const std::uint64_t n : sizes) {
    const Time start = Clock::now();
    double slowest_us = 0;
    for (const TimedOp* op : compared_ops) {
      const double progress = 1 - (1 - progress_of_rates) * weight_left / all_weight;
      session.expect_progress(progress, progress);
      rows.push_back(compare_at(*op, n, Seconds(end - Clock::now()) * weight_of(n) / weight_left, session));
      slowest_us = std::max(slowest_us, rows.back().kernel_us);
      weight_left -= weight_of(n);
    }
    // Sizes that take no time are worth having even when builds have used it all.
    const Seconds taken = Clock::now() - start;
    const bool late = n > sizes.front() && taken > Seconds(0.25) && after(taken) > end;
    if (2 * slowest_us > longest_launch_us || (stop_in_time && late)) break;
  }
  return rows;
}

BenchmarkReport benchmark(std::optional<std::uint64_t> max_n, Seconds time, Session& session) {
  const Time end = after(time);
  const auto reach = [&](double part) {
    session.expect_progress(part * progress_of_rates, part * progress_of_rates);
  };
  reach(0);
  const std::uint64_t largest = largest_fitting(max_n.value_or(usual_largest_n), session);
  const DeviceFacts& device = session.device();

  BenchmarkReport report{.in_place = device.type == DeviceType::Cpu && device.unified_memory};
  report.launch_us = measure_launch_us(session);  // first, as the job has the device until its first plan
  const TransferRates rates = measure_transfers(session);
  report.upload_gbs = rates.upload_gbs;
  report.download_gbs = rates.download_gbs;
  reach(0.3);
  report.peak_gbs = measure_peak_gbs(session);
  reach(0.9);

  const auto rows = compare_by_size(largest, end, !max_n, session);
  for (const TimedOp* op : compared_ops) {
    std::ranges::copy_if(rows, std::back_inserter(report.sizes),
                         [&](const auto& row) { return row.op == op->name; });
    report.crossover.push_back(crossover_of(op->name, rows));
  }
  session.check_cancelled();
  if (report.peak_gbs > 0) session.tuning().keep_peak_gbs(report.peak_gbs);
  return report;
}

}  // namespace

Task bind_benchmark(const Request& request) {
  return {.run = [max_n = request.max_n, time = Seconds(request.seconds.value_or(20))](Session& session) {
    return Outcome{.report = benchmark(max_n, time, session)};
  }};
}

std::vector<std::uint64_t> benchmark_sizes(std::uint64_t largest) {
  std::vector<std::uint64_t> sizes;
  for (std::uint64_t n = 1024; n < largest; n *= 2) sizes.push_back(n);
  sizes.push_back(largest);
  return sizes;
}

BenchmarkReport::Crossover crossover_of(std::string_view op, std::span<const BenchmarkReport::Size> sizes) {
  const auto wins_from = [&](double BenchmarkReport::Size::*device_us) {
    std::optional<std::uint64_t> from;
    for (const BenchmarkReport::Size& size : sizes) {
      if (size.op != op) continue;
      // A time of 0 is below what the device's timer resolves, and proves nothing.
      const bool wins = size.*device_us > 0 && size.*device_us < size.cpu_us;
      from = wins ? std::optional(from.value_or(size.n)) : std::nullopt;
    }
    return from;
  };
  return {std::string(op), wins_from(&BenchmarkReport::Size::kernel_us),
          wins_from(&BenchmarkReport::Size::end_to_end_us)};
}

}  // namespace clserve
