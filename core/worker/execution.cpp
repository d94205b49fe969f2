#include "worker/execution.hpp"

#include <algorithm>

#include "opencl/launch.hpp"
#include "protocol/messages.hpp"
#include "worker/process.hpp"
#include "worker/workspace.hpp"

namespace clserve {
namespace {

constexpr std::uint32_t largest_batch = 128;

class Execution {
 public:
  Execution(Engine& engine, const Plan& plan, const std::vector<cl::ProgramCache::Shared>& executables,
            const Progress& progress)
      : device_(engine.device),
        plan_(plan),
        executables_(executables),
        progress_(progress),
        timeline_(engine.device),
        workspace_(engine, plan, timeline_, checkpoint_) {}

  PlanReport run() {
    try {
      enqueue_all();
      timeline_.settle();
    } catch (...) {
      // Commands still use the plan's memory. And after a fault any call may fail, for which this throws
      // the true cause.
      device_.finish();
      throw;
    }
    workspace_.keep_copies();
    return {timeline_.pass_us(), timeline_.stages()};
  }

 private:
  // A small trusted plan is queued whole, without a wait.
  void enqueue_all() {
    workspace_.allocate();
    prepare_pass(Stage::Name::Generate);
    workspace_.upload_sources();
    first_pass();
    if (plan_.repeat > 0 && !plan_.launches.empty()) timed_passes();
    workspace_.download();
  }

  void prepare_pass(cl::Timeline::Label label) {
    if (plan_.untrusted) workspace_.zero_outputs();
    enqueue(plan_.generators, label);
  }

  void first_pass() {
    if (!plan_.untrusted) return enqueue_pass(plan_.repeat == 0);
    timeline_.settle();  // the kernel gets the whole of its time limit
    checkpoint_();
    {
      const PrintCapture capture;
      enqueue_pass(plan_.repeat == 0);
      timeline_.settle();
    }
    workspace_.check_guards();
  }

  // Short passes are queued in batches, so that the device does not idle between them. A batch lasts about
  // as long as a pulse may wait.
  void timed_passes() {
    timeline_.settle();
    for (std::uint32_t batch = 1; passes_done_ < plan_.repeat;) {
      checkpoint_();
      const Time start = Clock::now();
      batch = std::min(batch, plan_.repeat - passes_done_);
      for (std::uint32_t pass = 0; pass < batch; ++pass) {
        if (plan_.untrusted) {
          prepare_pass({});
          workspace_.restore_sources();
        }
        enqueue_pass(true);
      }
      timeline_.settle();
      passes_done_ += batch;
      const Clock::duration each = (Clock::now() - start) / batch + Clock::duration(1);
      batch = std::clamp<std::int64_t>(protocol::pulse_interval / each, 1, largest_batch);
    }
    if (plan_.untrusted) workspace_.check_guards();
  }

  void enqueue_pass(bool timed) {
    enqueue(plan_.launches, timed ? cl::Timeline::Label(Stage::Name::Kernel) : std::nullopt);
    if (timed && !plan_.launches.empty()) timeline_.end_pass(plan_.launches.size());
  }

  void enqueue(const std::vector<Launch>& launches, cl::Timeline::Label label) {
    for (const Launch& launch : launches) {
      timeline_.add(label, [&] {
        return cl::enqueue_launch(device_, *executables_.at(launch.program), launch, workspace_.arguments());
      });
    }
  }

  const cl::Device& device_;
  const Plan& plan_;
  const std::vector<cl::ProgramCache::Shared>& executables_;
  const Progress& progress_;
  std::uint32_t passes_done_ = 0;
  const cl::Checkpoint checkpoint_ = [this] { progress_(passes_done_ / std::max<double>(plan_.repeat, 1)); };
  cl::Timeline timeline_;
  Workspace workspace_;
};

}  // namespace

PlanReport execute(Engine& engine, const Plan& plan, const std::vector<cl::ProgramCache::Shared>& executables,
                   const Progress& progress) {
  return Execution(engine, plan, executables, progress).run();
}

}  // namespace clserve
