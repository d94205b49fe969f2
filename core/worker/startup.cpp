#include "worker/startup.hpp"

#include "system/str.hpp"
#include "worker/execution.hpp"

namespace clserve {
namespace {

constexpr const char* check_source = "kernel void clserve_check(global uint* tally) { atomic_inc(tally); }\n";

void run_check(Engine& engine) {
  protocol::Run run;
  run.plan.launches.push_back({0, check_kernel, {TallyArgument{}}, {16}, {1}});
  // A guest's also has the kernels of guards.cl compiled, before any job waits for that.
  run.plan.untrusted = engine.is_guest;
  if (engine.is_guest) run.plan.add(Buffer{.bytes = 4});
  try {
    execute(engine, run, {engine.check}, {[](const protocol::Pulse&, bool) {}, [] { return false; }});
  } catch (const Problem& problem) {
    if (problem.code != Code::Crashed || !problem.opencl_error.empty()) throw;
    throw Problem(Code::NoDevice,
                  "A test kernel ran, but gave a wrong result. Check that the OpenCL library matches the "
                  "device's kernel driver.");
  }
}

}  // namespace

protocol::Listed list_devices(const protocol::List& question) {
  cl::load_library(question.library);
  cl::Discovery found = cl::discover();
  protocol::Listed listed{.platforms = found.platforms, .faults = std::move(found.faults)};
  for (cl::FoundDevice& device : found.devices) listed.devices.push_back(std::move(device.facts));
  return listed;
}

std::unique_ptr<Engine> start_engine(const protocol::Start& question, std::vector<StartupStage>& stages) {
  Time start = Clock::now();
  const auto end_stage = [&](const char* name) {
    const Time now = Clock::now();
    stages.push_back({name, start, now - start});
    start = now;
  };

  cl::load_library(question.library);
  end_stage("load_library");
  cl::Discovery found = cl::discover();
  if (question.index >= found.devices.size()) {
    throw Problem(Code::NoDevice,
                  str::format("The driver no longer lists the device. {}", str::join(found.faults, " ")));
  }
  cl::Device device{std::move(found.devices[question.index])};
  end_stage("enumerate");
  device.create_context();
  end_stage("create_context");
  device.create_queue();
  end_stage("create_queue");

  auto engine = std::make_unique<Engine>(std::move(device), question.cache_dir, question.is_guest);
  engine->check = engine->programs.obtain({check_source}, false).executable;
  engine->programs.hide(engine->check);
  end_stage("build_check");
  run_check(*engine);
  // At once, or a worker that crashes on its first job would build it at every start.
  engine->programs.save_all();
  end_stage("run_check");
  return engine;
}

}  // namespace clserve
