#include "ops/measure/tune.hpp"

#include <algorithm>

#include "ops/measure/fit.hpp"
#include "ops/measure/rematch.hpp"
#include "ops/measure/shape_search.hpp"
#include "ops/measure/trials.hpp"
#include "ops/ops.hpp"
#include "ops/planning.hpp"
#include "ops/tuning.hpp"
#include "system/log.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// Of an op's time. The rest is for the rematches.
constexpr double search_share = 0.75;
constexpr std::size_t most_finalists = 3;

// One op's part of the job.
struct Turn {
  Time start;
  Seconds length;
  double progress_from = 0;
  double progress_to = 1;

  double spent() const { return length.count() > 0 ? std::min((Clock::now() - start) / length, 1.0) : 1; }
};

class OpTuner {
 public:
  OpTuner(const BuiltIn& op, DType dtype, Turn turn, Session& session)
      : op_(op),
        turn_(turn),
        session_(session),
        trials_(op, dtype, session),
        report_{.op = std::string(op.name), .dtype = dtype, .best = trials_.standard()} {}

  // `hints` have won elsewhere.
  TuneReport::Kernel run(const std::vector<KernelShape>& hints) {
    std::vector<KernelShape> finalists = search(hints);
    finalists.resize(std::min(finalists.size(), most_finalists));
    // A short or unlucky search must not cost an earlier winner its place.
    if (kept_climbed_ && std::ranges::count(finalists, kept_) == 0) finalists.push_back(kept_);
    for (const KernelShape& finalist : finalists) {
      if (finalist != finalists.front() && finalist != kept_ && turn_.spent() >= 1) continue;
      if (wins(finalist)) return report_;
    }
    report_.default_us = report_.best_us = trials_.time(trials_.standard());
    return report_;
  }

 private:
  std::vector<KernelShape> search(const std::vector<KernelShape>& hints) {
    std::vector<KernelShape> seeds{trials_.standard(), kept_};
    seeds.insert(seeds.end(), hints.begin(), hints.end());
    ShapeSearch shapes(op_, report_.dtype, session_.device(), seeds);
    while (const auto shape = shapes.next()) {
      if (*shape != trials_.standard() && *shape != kept_ && turn_.spent() >= search_share) break;
      std::optional<double> us;
      unless_refused([&] { us = trials_.climb(*shape); });
      shapes.record(*shape, us);
      if (us && *shape == kept_ && kept_ != trials_.standard()) kept_climbed_ = true;
    }
    report_.tried = shapes.tried();
    return shapes.quicker_than(trials_.standard());
  }

  bool wins(const KernelShape& shape) {
    unless_refused([&] {
      const Rematch match =
          rematch([&] { return trials_.time(trials_.standard()); }, [&] { return trials_.time(shape); });
      if (!match.won) return;
      trials_.confirm(shape);
      report_.best = shape;
      report_.default_us = match.standard_us;
      report_.best_us = match.challenger_us;
    });
    return report_.best == shape;
  }

  template <class Attempt>
  void unless_refused(Attempt attempt) {
    const double progress = turn_.progress_from + (turn_.progress_to - turn_.progress_from) * turn_.spent();
    session_.expect_progress(progress, progress);
    try {
      attempt();
    } catch (const Problem& problem) {
      const Code code = problem.code;
      if (code == Code::Cancelled || code == Code::ShuttingDown || code == Code::NoDevice) throw;
      log::debug(str::format("tune skips a shape of {}: {}", op_.name, problem.detail));
      ++report_.refused;
    }
  }

  const BuiltIn& op_;
  Turn turn_;
  Session& session_;
  Trials trials_;
  TuneReport::Kernel report_;
  KernelShape kept_ = usual_shape(op_, report_.dtype, session_);
  bool kept_climbed_ = false;
};

bool can_run(const BuiltIn& op, DType dtype, const DeviceFacts& device) {
  try {
    op.plan({&op, std::vector<Operand>(op.arity, {.dtype = dtype, .shape = {1}})}, device);
    return true;
  } catch (const Problem&) {
    return false;
  }
}

}  // namespace

Task bind_tune(const Request& request, const DeviceFacts& device) {
  const DType dtype = request.dtype.value_or(DType::Float32);
  if (std::ranges::count(supported_dtypes(device), dtype) == 0) {
    throw invalid("dtype", str::format("{} has no 64-bit integers, so it has no built-ins of {} to tune. Set "
                                       "dtype to one of 32 bits or fewer.",
                                       device.name, name_of(dtype)));
  }
  const Seconds time(request.seconds.value_or(60));
  std::vector<const BuiltIn*> ops;
  std::ranges::copy_if(built_ins(), std::back_inserter(ops),
                       [&](const BuiltIn* op) { return can_run(*op, dtype, device); });
  return {.run = [=](Session& session) { return Outcome{.report = tune(ops, dtype, time, session)}; }};
}

TuneReport tune(std::span<const BuiltIn* const> ops, DType dtype, Seconds time, Session& session) {
  const Time end = after(time);
  const auto total = static_cast<double>(ops.size());
  TuneReport report;
  std::vector<Tuning::Verdict> verdicts;
  std::vector<KernelShape> hints;
  for (const BuiltIn* op : ops) {
    // What one op leaves over, or overdraws, is shared among the rest.
    const auto done = static_cast<double>(report.kernels.size());
    const Time now = Clock::now();
    const Turn turn{now, Seconds(end - now) / (total - done), done / total, (done + 1) / total};
    session.expect_progress(turn.progress_from, turn.progress_from);

    const KernelShape best = report.kernels.emplace_back(OpTuner(*op, dtype, turn, session).run(hints)).best;
    const bool is_default = best == default_shape(*op, dtype, session.device());
    verdicts.push_back({std::string(op->name), dtype, is_default ? std::nullopt : std::optional(best)});
    if (!is_default && op->reduces()) hints = {best};
  }
  session.check_cancelled();
  session.tuning().keep_shapes(verdicts);
  return report;
}

}  // namespace clserve
