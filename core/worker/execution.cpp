#include "worker/execution.hpp"

#include <algorithm>
#include <future>

#include "worker/guarded_buffers.hpp"
#include "worker/process.hpp"
#include "worker/series.hpp"
#include "worker/workspace.hpp"

namespace clserve {
namespace {

constexpr std::uint32_t largest_batch = 128;  // of passes
// To go on later, a run must fill its buffers again, so it does not yield sooner.
constexpr auto least_time_slice = std::chrono::milliseconds(50);
// Filling buffers of this size is no part of a kernel's time limit worth a wait.
constexpr std::uint64_t quickly_filled = 16 << 20;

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
        resumed_(run.passes_done.has_value()),
        launcher_(engine, run, executables, contact) {}

  protocol::Ran run() {
    try {
      launcher_.note_compiles_left();
      plan_.untrusted ? run_untrusted() : run_trusted();
    } catch (...) {
      // Commands still use the plan's memory. And after a fault any call may fail, for which this throws
      // the true cause.
      engine_.device.finish();
      if (plan_.untrusted) engine_.held.reset();
      throw;
    }
    protocol::Ran ran{
        {timeline_.pass_us(), timeline_.stages(), {}, launcher_.launches_done, std::move(step_us_)}};
    if (launcher_.compile_stage) ran.report.stages.push_back(*launcher_.compile_stage);
    if (finished()) ran.small_results = protocol::collect_small_results(plan_);
    return ran;
  }

 private:
  bool finished() const {
    return plan_.series ? launcher_.launches_done == plan_.series->order.size()
                        : launcher_.passes_done == plan_.timed_passes();
  }

  // A small plan is queued whole, without a wait.
  void run_trusted() {
    workspace_.allocate();
    launcher_.buffers = workspace_.arguments();
    launcher_.enqueue(plan_.generators, Stage::Name::Generate);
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
    launcher_.buffers = guarded.arguments();
    launcher_.enqueue(plan_.generators, Stage::Name::Generate);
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
      if (plan_.series) {
        step_us_ = run_series(launcher_, *plan_.series, engine_.held->launch_times);
      } else {
        enqueue_pass(resumed_ || plan_.repeat == 0);
      }
      inspect();
    }
    if (!plan_.series && !finished() && std::ranges::none_of(plan_.programs, &Program::single_use)) {
      repeat_passes(start, [&] {
        guarded.reset(queue_, plan_);
        launcher_.enqueue(plan_.generators, {});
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
      if (start - first_began >= least_time_slice && launcher_.others_wait()) break;
      batch = std::min(batch, plan_.repeat - launcher_.passes_done);
      for (std::uint32_t pass = 0; pass < batch; ++pass) {
        prepare_pass();
        enqueue_pass(true);
      }
      timeline_.settle();
      const Clock::duration each = (Clock::now() - start) / batch + Clock::duration(1);
      batch = std::clamp<std::int64_t>(protocol::pulse_interval / each, 1, largest_batch);
    }
  }

  void enqueue_pass(bool timed) {
    launcher_.enqueue(plan_.launches, timed ? cl::Timeline::Label(Stage::Name::Kernel) : std::nullopt);
    if (!timed || plan_.launches.empty()) return;
    timeline_.end_pass(plan_.launches.size());
    ++launcher_.passes_done;
  }

  Engine& engine_;
  const Plan& plan_;
  const Executables& executables_;
  const bool resumed_;
  Launcher launcher_;
  Queue& queue_ = launcher_.queue;
  cl::Timeline& timeline_ = queue_.timeline;
  Workspace workspace_{queue_, plan_};
  std::vector<double> step_us_;
};

}  // namespace

protocol::Ran execute(Engine& engine, const protocol::Run& run, const Executables& executables,
                      const Contact& contact) {
  return Execution(engine, run, executables, contact).run();
}

}  // namespace clserve
