#include "worker/execution.hpp"

#include <algorithm>
#include <thread>

#include <future>
#include "worker/guarded_buffers.hpp"
#include "worker/process.hpp"
#include "worker/workspace.hpp"

namespace clserve {
namespace {

constexpr std::uint32_t largest_batch = 128;   // of passes
constexpr std::uint32_t most_in_flight = 512;  // launches of a series
// To go on later, a run must fill its buffers again, so it does not yield sooner.
constexpr auto least_time_slice = std::chrono::milliseconds(50);
constexpr auto longest_time_slice = std::chrono::milliseconds(250);
// Filling buffers of this size is no part of a kernel's time limit worth a wait.
constexpr std::uint64_t quickly_filled = 16 << 20;

bool is_uncompiled(const Engine& engine, const Executables& executables, const Launch& launch) {
  return engine.device.compiles_lazily() && !executables.at(launch.program)->has_compiled(launch);
}

// New pages take longer to get than to fill, so a thread gets them while the device works. Larger downloads
// have threads of their own.
std::future<void> page_in_destinations(const Engine& engine, const Plan& plan) {
  std::vector<BlockPtr> blocks;
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.destination && buffer.bytes >= 1 << 20 && buffer.bytes <= quickly_filled)
      blocks.push_back(buffer.destination->block);
  }
  if (blocks.empty() || engine.device.transport() != cl::Transport::Staged) return {};
  return std::async(std::launch::async, [blocks = std::move(blocks)] {
    for (const BlockPtr& block : blocks) block->prefault(0, block->size());
  });
}

class Execution {
 public:
  Execution(Engine& engine, const protocol::Run& run, const Executables& executables, const Contact& contact)
      : engine_(engine),
        plan_(run.plan),
        executables_(executables),
        contact_(contact),
        resumed_(run.passes_done.has_value()),
        passes_done_(run.passes_done.value_or(0)),
        compiling_(run.may_compile),
        queue_(engine, [this] { pulse(false); }),
        timeline_(queue_.timeline),
        workspace_(queue_, plan_) {}

  protocol::Ran run() {
    try {
      note_compiles_left();
      plan_.untrusted ? run_untrusted() : run_trusted();
    } catch (...) {
      // Commands still use the plan's memory. And after a fault any call may fail, for which this throws
      // the true cause.
      engine_.device.finish();
      if (plan_.untrusted) engine_.held.reset();
      throw;
    }
    protocol::Ran ran{{timeline_.pass_us(), timeline_.stages(), {}, launches_done_, std::move(step_us_)}};
    if (compile_stage_) ran.report.stages.push_back(*compile_stage_);
    if (finished()) ran.small_results = protocol::collect_small_results(plan_);
    return ran;
  }

 private:
  bool finished() const {
    return plan_.series ? launches_done_ == plan_.series->order.size() : passes_done_ == plan_.timed_passes();
  }

  // A small plan is queued whole, without a wait.
  void run_trusted() {
    workspace_.allocate();
    buffers_ = workspace_.arguments();
    enqueue(plan_.generators, Stage::Name::Generate);
    workspace_.upload_sources();
    const Time start = Clock::now();
    enqueue_pass(resumed_ || plan_.repeat == 0);
    repeat_passes(start, [] {});
    if (finished()) workspace_.download();
    queue_.settle_and_count();
    workspace_.keep_copies(finished());
  }

  void run_untrusted() {
    const std::future<void> paging = page_in_destinations(engine_, plan_);
    if (plan_.makes_buffers()) {
      engine_.held.reset();
      engine_.held = {std::make_shared<GuardedBuffers>(queue_, plan_), executables_};
    }
    GuardedBuffers& guarded = *engine_.held.value().buffers;
    buffers_ = guarded.arguments();
    enqueue(plan_.generators, Stage::Name::Generate);
    if (plan_.makes_buffers() && plan_.buffer_bytes() > quickly_filled) timeline_.settle();
    queue_.checkpoint();

    const auto is_over = [&] { return finished() && (!plan_.series || plan_.series->is_last); };
    const auto inspect = [&] {
      guarded.inspect(queue_);
      if (is_over()) guarded.download(queue_, plan_);
      queue_.settle_and_count();
      guarded.check(engine_);
    };
    const Time start = Clock::now();
    {
      std::optional<PrintCapture> capture;
      if (!resumed_) capture.emplace();
      plan_.series ? run_series(*plan_.series, engine_.held->launch_times)
                   : enqueue_pass(resumed_ || plan_.repeat == 0);
      inspect();
    }
    if (!plan_.series && !finished() && std::ranges::none_of(plan_.programs, &Program::single_use)) {
      repeat_passes(start, [&] {
        guarded.reset(queue_, plan_);
        enqueue(plan_.generators, {});
      });
      inspect();
    }
    if (is_over()) guarded.keep_results(queue_, plan_);
    if (is_over() || !plan_.series) engine_.held.reset();
  }

  // Short passes are queued in batches, so that the device does not idle between them. A batch lasts about
  // as long as a pulse may wait.
  void repeat_passes(Time first_began, const std::function<void()>& prepare_pass) {
    if (finished()) return;
    timeline_.settle();
    for (std::uint32_t batch = 1; !finished();) {
      queue_.checkpoint();
      const Time start = Clock::now();
      if (start - first_began >= least_time_slice && contact_.others_wait()) break;
      batch = std::min(batch, plan_.repeat - passes_done_);
      for (std::uint32_t pass = 0; pass < batch; ++pass) {
        prepare_pass();
        enqueue_pass(true);
      }
      timeline_.settle();
      const Clock::duration each = (Clock::now() - start) / batch + Clock::duration(1);
      batch = std::clamp<std::int64_t>(protocol::pulse_interval / each, 1, largest_batch);
    }
  }

  // Likewise, by each step's latest time. A step's first launch goes alone, and batches grow by degrees,
  // since a first round is often unlike the others. It stops before a launch that must be compiled.
  void run_series(const Series& series, std::vector<Clock::duration>& times) {
    times.resize(series.steps);
    step_us_.resize(series.steps);
    std::vector<bool> is_ready;
    for (const Launch& launch : plan_.launches)
      is_ready.push_back(!is_uncompiled(engine_, executables_, launch));
    const auto step_at = [&](std::uint32_t place) { return plan_.launches.at(series.order[place]).step; };
    const Time began = Clock::now();
    for (std::uint32_t most = series.is_first ? 1 : most_in_flight; !finished();
         most = std::min(most * 8, most_in_flight)) {
      const Clock::duration spent = Clock::now() - began;
      const bool should_yield =
          spent >= longest_time_slice || (spent >= protocol::pulse_interval && contact_.others_wait());
      if (launches_done_ > 0 && (should_yield || !is_ready.at(series.order[launches_done_]))) return;
      Clock::duration expected{};
      const auto fits = [&](std::uint32_t place) {
        const Clock::duration time = times.at(step_at(place));
        expected += time == Clock::duration::zero() ? Clock::duration(protocol::pulse_interval) : time;
        return place == launches_done_ ||
               (expected < protocol::pulse_interval && is_ready.at(series.order[place]));
      };
      while (launches_queued_ < std::min<std::size_t>(series.order.size(), launches_done_ + most) &&
             fits(launches_queued_))
        ++launches_queued_;
      pulse(true);
      run_batch(series, times);
      is_ready[series.order.front()] = true;
    }
  }

  // Launches of one step that follow each other are timed as one, by the events of the first and the last.
  void run_batch(const Series& series, std::vector<Clock::duration>& times) {
    const auto launch_at = [&](std::uint32_t place) -> const Launch& {
      return plan_.launches[series.order[place]];
    };
    std::vector<std::pair<std::uint32_t, std::uint32_t>> spans;  // a step, and its launches
    for (std::uint32_t place = launches_done_, first = place; place < launches_queued_; ++place) {
      const Launch& launch = launch_at(place);
      const bool is_last = place + 1 == launches_queued_;
      const bool ends_span = is_last || launch_at(place + 1).step != launch.step;
      enqueue(launch,
              is_last || place == launches_done_ ? cl::Timeline::Label(Stage::Name::Kernel) : std::nullopt,
              ends_span || place == first);
      if (!ends_span) continue;
      timeline_.end_pass(spans.emplace_back(launch.step, place + 1 - first).second);
      first = place + 1;
    }
    timeline_.settle();
    launches_done_ = launches_queued_;
    const std::vector<double> span_us = timeline_.take_pass_us();
    for (std::size_t i = 0; i < spans.size(); ++i) {
      const auto [step, launches] = spans[i];
      step_us_[step] += span_us[i];
      times[step] = std::chrono::nanoseconds(static_cast<std::int64_t>(span_us[i] * 1000 / launches) + 1);
    }
  }

  void enqueue_pass(bool timed) {
    const bool has_compiles = compiling_;
    enqueue(plan_.launches, timed ? cl::Timeline::Label(Stage::Name::Kernel) : std::nullopt);
    if (!timed || plan_.launches.empty()) return;
    timeline_.end_pass(plan_.launches.size(), has_compiles);
    ++passes_done_;
  }

  void enqueue(const std::vector<Launch>& launches, cl::Timeline::Label label) {
    for (const Launch& launch : launches) enqueue(launch, label, true);
  }

  // The driver has compiled once the launch begins. Each of the two gets the whole of the time limit.
  void enqueue(const Launch& launch, cl::Timeline::Label label, bool timed) {
    const cl::Executable& executable = *executables_.at(launch.program);
    if (!compiling_ || executable.has_compiled(launch))
      return queue_.launch(executable, launch, buffers_, label, timed);
    engine_.device.finish();
    queue_.checkpoint();
    const Time start = Clock::now();
    queue_.launch(executable, launch, buffers_, label, true);
    engine_.device.flush();
    while (!cl::has_begun(timeline_.last_event()))
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    executable.note_compiled(launch);
    if (!compile_stage_) compile_stage_ = {Stage::Name::Compile, false, start};
    compile_stage_->duration += Clock::now() - start;
    note_compiles_left();
  }

  void note_compiles_left() {
    if (!compiling_) return;
    compiling_ = would_compile(engine_, plan_, executables_);
    pulse(true);
  }

  void pulse(bool urgent) {
    contact_.pulse(
        {passes_done_ / std::max<double>(plan_.repeat, 1), compiling_, launches_done_, launches_queued_},
        urgent);
  }

  Engine& engine_;
  const Plan& plan_;
  const Executables& executables_;
  const Contact& contact_;
  const bool resumed_;
  std::uint32_t passes_done_;  // the timed ones that are queued, or have run
  std::uint32_t launches_done_ = 0;
  std::uint32_t launches_queued_ = 0;
  std::vector<double> step_us_;
  bool compiling_;
  std::optional<Stage> compile_stage_;
  Queue queue_;
  cl::Timeline& timeline_;
  Workspace workspace_;
  std::span<const cl_mem> buffers_;
};

}  // namespace

bool would_compile(const Engine& engine, const Plan& plan, const Executables& executables) {
  const auto is_new = [&](const Launch& launch) { return is_uncompiled(engine, executables, launch); };
  if (std::ranges::any_of(plan.generators, is_new)) return true;
  if (!plan.series) return std::ranges::any_of(plan.launches, is_new);
  return !plan.series->order.empty() && is_new(plan.launches.at(plan.series->order.front()));
}

protocol::Ran execute(Engine& engine, const protocol::Run& run, const Executables& executables,
                      const Contact& contact) {
  return Execution(engine, run, executables, contact).run();
}

}  // namespace clserve
