#include "measure/tiling_bench.hpp"

#include <algorithm>

#include "lower/tiling.hpp"
#include "measure/fit.hpp"
#include "ops/verify.hpp"

namespace clserve {
namespace {

// Longer launches of the default would leave time for few candidates.
constexpr double longest_baseline_us = 40'000;
constexpr double timing_us = 15'000;

std::uint64_t largest_sample(const TimedOp& op, DType dtype, Session& session) {
  // The host's plain reference would take seconds over more.
  constexpr std::uint64_t most_elements = 1 << 27;
  const std::uint64_t count =
      std::min(bytes_past_caches(session.device()) / arrays_moved(op) / size_of(dtype), most_elements);
  // The smaller samples, and a result to check, take as much again as the largest.
  const std::uint64_t bytes_per_element = 2 * arrays_moved(op) * size_of(dtype);
  return host_room(session.budget(), count * bytes_per_element) / bytes_per_element;
}

// A device reuses its buffers, so a kernel that writes nothing would pass on the last one's result if
// samples of the same count did not take turns.
std::vector<SampleLayout> layouts_for(std::uint64_t count, std::uint64_t largest) {
  using enum SampleLayout::Extremes;
  if (count > std::min<std::uint64_t>(largest / 16, 1 << 20) && count > 1024) return {{count, Inside}};
  return {{count, FirstAndLast}, {count, LastAndFirst}, {count, InsideTwice, true}};
}

}  // namespace

TilingBench::TilingBench(const TimedOp& op, DType dtype, Session& session)
    : session_(session),
      baseline_(launchable(default_tiling(op.reducer, dtype, session.device()), op, dtype, session)) {
  const std::uint64_t largest = largest_sample(op, dtype, session);
  for (const std::uint64_t count : counts_up_to(largest)) {
    Level& level = levels_.emplace_back();
    for (const SampleLayout& layout : layouts_for(count, largest))
      level.samples.emplace_back(op, dtype, layout, session);
    level.baseline_us = least_us(level, baseline_);
    if (4 * level.baseline_us > longest_baseline_us) break;
  }
}

std::optional<double> TilingBench::screen(const Tiling& tiling) {
  double us = 0;
  for (const Level& level : levels_) {
    us = least_us(level, tiling);
    // A few milliseconds may be the machine's doing, not the tiling's.
    const bool hopeless = us > 4 * level.baseline_us + 5000;
    if (tiling != baseline_ && (hopeless || 4 * us > longest_launch_us)) return std::nullopt;
  }
  return us;
}

double TilingBench::time(const Tiling& tiling) {
  const Level& top = levels_.back();
  return run(top.samples.front(), tiling,
             {.repeat = passes_within(timing_us, top.baseline_us), .download = false})
      .median_us;
}

void TilingBench::confirm(const Tiling& tiling) {
  const Sample& largest = levels_.back().samples.front();
  if (!largest.call.op->reducer) {
    TimedCall other = largest.call;  // leaves another result in the device's buffer
    other.operands.back() = other.operands.front();
    execute(other, baseline_, {.download = false}, session_);
  }
  largest.check(execute(largest.call, tiling, {}, session_).result);

  // These are other programs in the same tiling.
  TimedCall variant = levels_[levels_.size() / 2].samples.front().call;
  if (variant.op->arity() == 2) {
    const DType dtype = variant.dtype();
    variant.operands.back() = {"b", dtype, {}, test_values(dtype, {.count = 1}, 0, session_.budget())};
    confirm_variant(variant, tiling);
  } else if (variant.op == &sum_op && is_float(variant.dtype())) {
    variant.exact = false;
    confirm_variant(variant, tiling);
  }
}

void TilingBench::confirm_variant(const TimedCall& call, const Tiling& tiling) {
  Verification verification;
  verify("result", call.pass(session_.device()), tiling, execute(call, tiling, {}, session_).result, session_,
         verification);
  if (verification.mismatches > 0) throw wrong_result(call.op->name, call.dtype(), call.count());
}

double TilingBench::least_us(const Level& level, const Tiling& tiling) {
  if (level.samples.size() == 1) {
    const bool timed = &level == &levels_.back() && level.baseline_us > 0;
    const std::uint32_t passes = timed ? passes_within(timing_us, level.baseline_us) : 2;
    return run(level.samples.front(), tiling, {.repeat = passes, .download = false}).min_us;
  }
  std::vector<double> times;
  for (const Sample& sample : level.samples) times.push_back(run(sample, tiling, {.repeat = 1}).min_us);
  return std::ranges::min(times);
}

KernelProfile TilingBench::run(const Sample& sample, const Tiling& tiling, ExecuteOptions options) {
  options.on_trial = tiling != baseline_;
  const Execution execution = execute(sample.call, tiling, options, session_);
  if (execution.result.block) sample.check(execution.result);
  return execution.profile;
}

}  // namespace clserve
