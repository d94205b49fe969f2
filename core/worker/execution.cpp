#include "worker/execution.hpp"

#include <algorithm>
#include <thread>

#include "model/array.hpp"
#include "opencl/launch.hpp"
#include "opencl/timeline.hpp"
#include "worker/process.hpp"
#include "worker/workspace.hpp"

namespace clserve {
namespace {

constexpr std::uint32_t largest_batch = 128;
// To go on later, a run must fill its buffers again, so it does not yield sooner.
constexpr auto least_turn = std::chrono::milliseconds(50);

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
        timeline_(engine.device),
        workspace_(engine, plan_, timeline_, checkpoint_) {}

  protocol::Ran run() {
    try {
      enqueue_all();
      timeline_.settle();
    } catch (...) {
      // Commands still use the plan's memory. And after a fault any call may fail, for which this throws
      // the true cause.
      engine_.device.finish();
      throw;
    }
    if (launched_) engine_.tally.inspect();
    workspace_.keep_copies(finished());
    protocol::Ran ran{{timeline_.pass_us(), timeline_.stages()}};
    if (compile_stage_) ran.report.stages.push_back(*compile_stage_);
    if (finished()) ran.small_results = protocol::collect_small_results(plan_);
    return ran;
  }

 private:
  bool finished() const { return passes_done_ == plan_.timed_passes(); }

  // A small trusted plan is queued whole, without a wait.
  void enqueue_all() {
    note_compiles_left();
    workspace_.allocate();
    prepare_pass(Stage::Name::Generate);
    workspace_.upload_sources();
    const Time start = Clock::now();
    first_pass();
    repeat_passes(start);
    // All that can be told of a user's kernel is whether the device still ran something after it.
    if (plan_.untrusted) enqueue(*engine_.check, {0, check_kernel, {TallyArgument{}}, {1}, {1}}, {});
    if (finished()) workspace_.download();
    if (launched_) engine_.tally.fetch(timeline_);
  }

  void prepare_pass(cl::Timeline::Label label) {
    if (plan_.untrusted) workspace_.zero_outputs();
    enqueue(plan_.generators, label);
  }

  void first_pass() {
    const bool timed = resumed_ || plan_.repeat == 0;
    if (!plan_.untrusted) return enqueue_pass(timed);
    timeline_.settle();  // the kernel gets the whole of its time limit
    checkpoint_();
    {
      std::optional<PrintCapture> capture;
      if (!resumed_) capture.emplace();
      enqueue_pass(timed);
      timeline_.settle();
    }
    workspace_.check_guards();
  }

  // Short passes are queued in batches, so that the device does not idle between them. A batch lasts about
  // as long as a pulse may wait.
  void repeat_passes(Time first_began) {
    if (finished() || std::ranges::any_of(plan_.programs, &Program::single_use)) return;
    timeline_.settle();
    for (std::uint32_t batch = 1; !finished();) {
      checkpoint_();
      const Time start = Clock::now();
      if (start - first_began >= least_turn && contact_.others_wait()) break;
      batch = std::min(batch, plan_.repeat - passes_done_);
      for (std::uint32_t pass = 0; pass < batch; ++pass) {
        if (plan_.untrusted) {
          prepare_pass({});
          workspace_.restore_sources();
        }
        enqueue_pass(true);
      }
      timeline_.settle();
      const Clock::duration each = (Clock::now() - start) / batch + Clock::duration(1);
      batch = std::clamp<std::int64_t>(protocol::pulse_interval / each, 1, largest_batch);
    }
    if (plan_.untrusted) workspace_.check_guards();
  }

  void enqueue_pass(bool timed) {
    enqueue(plan_.launches, timed ? cl::Timeline::Label(Stage::Name::Kernel) : std::nullopt);
    if (!timed || plan_.launches.empty()) return;
    timeline_.end_pass(plan_.launches.size());
    ++passes_done_;
  }

  void enqueue(const std::vector<Launch>& launches, cl::Timeline::Label label) {
    for (const Launch& launch : launches) {
      const cl::Executable& executable = *executables_.at(launch.program);
      if (compiling_ && !executable.has_compiled(launch)) {
        enqueue_and_compile(executable, launch, label);
      } else {
        enqueue(executable, launch, label);
      }
    }
  }

  void enqueue(const cl::Executable& executable, const Launch& launch, cl::Timeline::Label label) {
    timeline_.add(label, [&] {
      return cl::enqueue_launch(engine_.device, executable, launch, workspace_.arguments(),
                                engine_.tally.buffer());
    });
    launched_ = true;
    const auto is_tally = [](const Argument& argument) {
      return std::holds_alternative<TallyArgument>(argument);
    };
    if (std::ranges::any_of(launch.arguments, is_tally))
      engine_.tally.expect(count_of(launch.global) / count_of(cl::local_of(executable, launch)));
  }

  // The driver has compiled once the launch begins. Each of the two gets the whole of the time limit.
  void enqueue_and_compile(const cl::Executable& executable, const Launch& launch,
                           cl::Timeline::Label label) {
    engine_.device.finish();
    checkpoint_();
    const Time start = Clock::now();
    enqueue(executable, launch, label);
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
    contact_.pulse({passes_done_ / std::max<double>(plan_.repeat, 1), compiling_}, urgent);
  }

  Engine& engine_;
  const Plan& plan_;
  const Executables& executables_;
  const Contact& contact_;
  const bool resumed_;
  std::uint32_t passes_done_;  // the timed ones that are queued, or have run
  bool compiling_;
  bool launched_ = false;
  std::optional<Stage> compile_stage_;
  const cl::Checkpoint checkpoint_ = [this] { pulse(false); };
  cl::Timeline timeline_;
  Workspace workspace_;
};

}  // namespace

bool would_compile(const Engine& engine, const Plan& plan, const Executables& executables) {
  const auto is_new = [&](const Launch& launch) {
    return !executables.at(launch.program)->has_compiled(launch);
  };
  return engine.device.compiles_lazily() &&
         (std::ranges::any_of(plan.generators, is_new) || std::ranges::any_of(plan.launches, is_new));
}

protocol::Ran execute(Engine& engine, const protocol::Run& run, const Executables& executables,
                      const Contact& contact) {
  return Execution(engine, run, executables, contact).run();
}

}  // namespace clserve
