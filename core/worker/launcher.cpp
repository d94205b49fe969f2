#include "worker/launcher.hpp"

#include <algorithm>
#include <thread>

namespace clserve {
namespace {

bool is_uncompiled(const Engine& engine, const Executables& executables, const Launch& launch) {
  return engine.device.compiles_lazily() && !executables.at(launch.program)->has_compiled(launch);
}

}  // namespace

bool would_compile(const Engine& engine, const Plan& plan, const Executables& executables) {
  const auto is_new = [&](const Launch& launch) { return is_uncompiled(engine, executables, launch); };
  if (std::ranges::any_of(plan.generators, is_new)) return true;
  if (!plan.series) return std::ranges::any_of(plan.launches, is_new);
  return !plan.series->order.empty() && is_new(plan.launches.at(plan.series->order.front()));
}

Launcher::Launcher(Engine& engine, const protocol::Run& run, const Executables& executables,
                   const Contact& contact)
    : plan(run.plan),
      queue(engine, [this] { pulse(false); }),
      passes_done(run.passes_done.value_or(0)),
      executables_(executables),
      contact_(contact),
      compiling_(run.may_compile) {}

void Launcher::enqueue(const std::vector<Launch>& launches, cl::Timeline::Label label) {
  for (const Launch& launch : launches) enqueue(launch, label, true);
}

// The driver has compiled once the launch begins. Each of the two gets the whole of the time limit.
void Launcher::enqueue(const Launch& launch, cl::Timeline::Label label, bool timed) {
  const cl::Executable& executable = *executables_.at(launch.program);
  if (!compiling_ || executable.has_compiled(launch))
    return queue.launch(executable, launch, buffers, label, timed);
  queue.engine.device.finish();
  queue.checkpoint();
  const Time start = Clock::now();
  queue.launch(executable, launch, buffers, label, true);
  queue.engine.device.flush();
  while (!cl::has_begun(queue.timeline.last_event()))
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  const Clock::duration compile = Clock::now() - start;
  executable.note_compiled(launch);
  queue.timeline.leave_out_compile(compile);
  if (!compile_stage) compile_stage = {Stage::Name::Compile, false, start};
  compile_stage->duration += compile;
  note_compiles_left();
}

bool Launcher::is_compiled(const Launch& launch) const {
  return !is_uncompiled(queue.engine, executables_, launch);
}

void Launcher::pulse(bool urgent) {
  contact_.pulse({passes_done / std::max<double>(plan.repeat, 1), compiling_, launches_done, launches_queued},
                 urgent);
}

void Launcher::note_compiles_left() {
  if (!compiling_) return;
  compiling_ = would_compile(queue.engine, plan, executables_);
  pulse(true);
}

}  // namespace clserve
