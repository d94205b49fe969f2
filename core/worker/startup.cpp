#include "worker/startup.hpp"

#include "system/str.hpp"
#include "worker/execution.hpp"

namespace clserve {
namespace {

constexpr const char* check_source =
    "kernel void clserve_check(global uint* out, uint factor) {\n"
    "  out[get_global_id(0)] = (uint)get_global_id(0) * factor + 1;\n"
    "}\n";

void run_check(Engine& engine, const cl::ProgramCache::Shared& executable) {
  constexpr std::uint32_t count = 16;
  constexpr std::uint32_t factor = 0x01020305;
  Budget budget;
  const std::shared_ptr<Block> result = Block::create(budget, count * sizeof(std::uint32_t));
  Plan plan;
  const BufferArgument out =
      plan.add(Buffer{.bytes = result->size(), .destination = Buffer::Destination{result}});
  plan.launches.push_back({0, "clserve_check", {out, by_value(factor)}, {count}, {1}});
  execute(engine, plan, {executable}, [](double /*progress*/) {});
  engine.programs.count_run(executable);

  for (std::uint32_t index = 0; index < count; ++index) {
    if (result->as<std::uint32_t>()[index] == index * factor + 1) continue;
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

  auto engine = std::make_unique<Engine>(std::move(device), question.cache_dir);
  const cl::ProgramCache::Shared check = engine->programs.obtain({check_source}, false).executable;
  engine->programs.hide(check);
  end_stage("build_check");
  run_check(*engine, check);
  // At once, or a worker that crashes on its first job would build it at every start.
  engine->programs.save_one(cl::ProgramCache::Which::All);
  end_stage("run_check");
  return engine;
}

}  // namespace clserve
