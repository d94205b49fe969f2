#include "measure/tune.hpp"

#include <algorithm>

#include "lower/tiling.hpp"
#include "measure/retest.hpp"
#include "measure/tiling_bench.hpp"
#include "measure/tiling_search.hpp"
#include "ops/tuning.hpp"
#include "system/log.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// Of an op's time. The rest is for the retests.
constexpr double search_share = 0.75;
constexpr std::size_t most_finalists = 3;

// One op's part of the job.
struct TimeSlice {
  Time start;
  Seconds length;
  double progress_from = 0;
  double progress_to = 1;

  double spent() const { return length.count() > 0 ? std::min((Clock::now() - start) / length, 1.0) : 1; }
};

class OpTuner {
 public:
  OpTuner(const TimedOp& op, DType dtype, TimeSlice slice, Session& session)
      : op_(op),
        slice_(slice),
        session_(session),
        bench_(op, dtype, session),
        report_{.op = std::string(op.name), .dtype = dtype, .best = bench_.baseline()} {}

  // `hints` have won elsewhere.
  TuneReport::Kernel run(const std::vector<Tiling>& hints) {
    std::vector<Tiling> finalists = search(hints);
    finalists.resize(std::min(finalists.size(), most_finalists));
    // A short or unlucky search must not cost an earlier winner its place.
    if (kept_passed_ && std::ranges::count(finalists, kept_) == 0) finalists.push_back(kept_);
    for (const Tiling& finalist : finalists) {
      if (finalist != finalists.front() && finalist != kept_ && slice_.spent() >= 1) continue;
      if (wins(finalist)) return report_;
    }
    report_.default_us = report_.best_us = bench_.time(bench_.baseline());
    return report_;
  }

 private:
  std::vector<Tiling> search(const std::vector<Tiling>& hints) {
    std::vector<Tiling> seeds{bench_.baseline(), kept_};
    seeds.insert(seeds.end(), hints.begin(), hints.end());
    TilingSearch tilings(op_, report_.dtype, session_.device(), seeds);
    while (const auto tiling = tilings.next()) {
      if (*tiling != bench_.baseline() && *tiling != kept_ && slice_.spent() >= search_share) break;
      std::optional<double> us;
      unless_refused([&] { us = bench_.screen(*tiling); });
      tilings.record(*tiling, us);
      if (us && *tiling == kept_ && kept_ != bench_.baseline()) kept_passed_ = true;
    }
    report_.tried = tilings.tried();
    return tilings.quicker_than(bench_.baseline());
  }

  bool wins(const Tiling& tiling) {
    unless_refused([&] {
      const Retest match =
          retest([&] { return bench_.time(bench_.baseline()); }, [&] { return bench_.time(tiling); });
      if (!match.won) return;
      bench_.confirm(tiling);
      report_.best = tiling;
      report_.default_us = match.baseline_us;
      report_.best_us = match.candidate_us;
    });
    return report_.best == tiling;
  }

  template <class Attempt>
  void unless_refused(Attempt attempt) {
    const double progress =
        slice_.progress_from + (slice_.progress_to - slice_.progress_from) * slice_.spent();
    session_.expect_progress(progress, progress);
    try {
      attempt();
    } catch (const Problem& problem) {
      const Code code = problem.code;
      if (code == Code::Cancelled || code == Code::ShuttingDown || code == Code::NoDevice) throw;
      log::debug(str::format("tune skips a tiling of {}: {}", op_.name, problem.detail));
      ++report_.refused;
    }
  }

  const TimedOp& op_;
  TimeSlice slice_;
  Session& session_;
  TilingBench bench_;
  TuneReport::Kernel report_;
  Tiling kept_ = usual_tiling(op_.reducer, report_.dtype, session_);
  bool kept_passed_ = false;
};

bool can_run(const TimedOp& op, DType dtype, const DeviceFacts& device) {
  try {
    TimedCall{&op, std::vector<Operand>(op.arity(), {.dtype = dtype, .shape = {1}})}.pass(device);
    return true;
  } catch (const Problem&) {
    return false;
  }
}

}  // namespace

Task bind_tune(const Request& request, const DeviceFacts& device) {
  const DType dtype = request.dtype.value_or(DType::Float32);
  if (!supports(device, dtype)) {
    throw invalid("dtype", str::format("{} has no 64-bit integers, so it has no built-ins of {} to tune. Set "
                                       "dtype to one of 32 bits or fewer.",
                                       device.name, name_of(dtype)));
  }
  const Seconds time(request.seconds.value_or(60));
  std::vector<const TimedOp*> ops;
  std::ranges::copy_if(timed_ops(), std::back_inserter(ops),
                       [&](const TimedOp* op) { return can_run(*op, dtype, device); });
  return {.run = [=](Session& session) { return Outcome{.report = tune(ops, dtype, time, session)}; }};
}

TuneReport tune(std::span<const TimedOp* const> ops, DType dtype, Seconds time, Session& session) {
  const Time end = after(time);
  const auto total = static_cast<double>(
      std::ranges::count_if(ops, [](const TimedOp* op) { return op->kernel_of() == op->name; }));
  TuneReport report;
  std::vector<Tuning::Verdict> verdicts;
  std::vector<Tiling> hints;
  double done = 0;
  for (const TimedOp* op : ops) {
    if (op->kernel_of() == op->name) {
      // What one kernel leaves over, or overdraws, is shared among the rest.
      const Time now = Clock::now();
      const TimeSlice slice{now, Seconds(end - now) / (total - done), done / total, (done + 1) / total};
      session.expect_progress(slice.progress_from, slice.progress_from);
      report.kernels.push_back(OpTuner(*op, dtype, slice, session).run(hints));
      ++done;
    } else {
      report.kernels.push_back(*std::ranges::find(report.kernels, op->kernel_of(), &TuneReport::Kernel::op));
      report.kernels.back().op = op->name;
    }
    const Tiling best = report.kernels.back().best;
    const bool is_default = best == default_tiling(op->reducer, dtype, session.device());
    verdicts.push_back({std::string(op->name), dtype, is_default ? std::nullopt : std::optional(best)});
    if (!is_default && op->reducer) hints = {best};
  }
  session.check_cancelled();
  session.tuning().keep_tilings(verdicts);
  return report;
}

}  // namespace clserve
