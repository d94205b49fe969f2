#include <algorithm>
#include <cstdlib>
#include <thread>

#include "catch.hpp"
#include "jobs/array_store.hpp"
#include "jobs/discovery/hardware.hpp"
#include "jobs/history.hpp"
#include "jobs/line.hpp"
#include "jobs/supervision/driver.hpp"
#include "jobs/supervision/scratch.hpp"
#include "problems.hpp"
#include "system/files.hpp"

using namespace clserve;

namespace {

std::shared_ptr<Job> job_with_output(History& history, BlockPtr block) {
  auto job = std::make_shared<Job>(JobState{});
  history.add(job);
  job->end([&](JobState& state) {
    const Array array{DType::UInt8, {block->size()}, std::move(block)};
    state.outcome = std::make_shared<const Outcome>(Outcome{{{"result", array}}});
  });
  return job;
}

}  // namespace

TEST_CASE("outputs give way oldest first, and only if that makes the room") {
  Budget budget(1000);
  History history;
  budget.on_shortage(std::bind_front(&History::make_room, &history));
  const BlockPtr stored = Block::create(budget, 300);
  const auto shares_stored = job_with_output(history, stored);
  const auto older = job_with_output(history, Block::create(budget, 300));
  const auto newer = job_with_output(history, Block::create(budget, 300));

  CHECK(problem_from([&] { budget.take(701); }).code == Code::OutOfMemory);
  CHECK(budget.used() == 900);
  budget.take(200);
  CHECK_FALSE(shares_stored->state().gave_way);
  CHECK(older->state().gave_way);
  CHECK_FALSE(newer->state().gave_way);
}

TEST_CASE("history keeps the last thousand jobs, and a long one for a thousand after its end") {
  History history;
  std::vector<std::shared_ptr<Job>> jobs;
  const auto add = [&](int count) {
    for (int i = 0; i < count; ++i) {
      history.add(jobs.emplace_back(std::make_shared<Job>(JobState{})));
      if (jobs.size() > 1) jobs.back()->fail({});
    }
  };
  add(1002);
  CHECK(history.find(jobs[0]->id()) == jobs[0]);
  CHECK(problem_from([&] { history.find(jobs[1]->id()); }).code == Code::NotFound);
  CHECK(history.find(jobs[2]->id()) == jobs[2]);
  CHECK(history.newest(1) == std::vector{jobs.back()});

  jobs[0]->fail({});
  add(999);
  CHECK(history.find(jobs[0]->id()) == jobs[0]);
  add(1);
  CHECK(problem_from([&] { history.find(jobs[0]->id()); }).code == Code::NotFound);
}

TEST_CASE("a cancelled job stays cancelled") {
  Job job{JobState{}};
  job.fail({Code::Cancelled, ""});
  CHECK(job.end([](JobState& state) { state.status = JobStatus::Done; }).status == JobStatus::Cancelled);
}

TEST_CASE("turns go in order, but one who joins at the front comes next") {
  Line line;
  std::optional<Line::Place> holder(std::in_place, line, 0, Line::At::Back);
  std::vector<int> order;
  std::vector<std::thread> jobs;
  for (const int job : {1, 2, 3}) {
    auto place = std::make_unique<Line::Place>(line, job, job == 3 ? Line::At::Front : Line::At::Back);
    jobs.emplace_back([&, job, place = std::move(place)]() mutable {
      place->await_turn([] {});
      order.push_back(job);
      place.reset();
    });
  }
  holder.reset();
  for (std::thread& job : jobs) job.join();
  CHECK(order == std::vector{3, 1, 2});
}

TEST_CASE("array names follow the documented pattern") {
  for (const std::string& name : {std::string("a"), std::string("_x.1-b"), std::string(64, '9')}) {
    CHECK_NOTHROW(check_array_name(name, "store"));
  }
  for (const std::string& name :
       std::vector<std::string>{"", ".a", "-a", "a b", "a/b", "é", std::string(65, 'a')}) {
    CHECK(problem_from([&] { check_array_name(name, "store"); }).field == "store");
  }
}

TEST_CASE("a worker's environment holds drivers' settings and no secrets") {
  for (const char* name : {"CLSERVE_TOKEN", "DATABASE_URL", "NVIDIA_API_KEY", "POCL_DEBUG"})
    ::setenv(name, "v", 1);
  const std::vector<std::string> variables = worker_environment({"libmali.so"}, "");
  for (const char* name : {"CLSERVE_TOKEN", "DATABASE_URL", "NVIDIA_API_KEY", "POCL_DEBUG"}) {
    CHECK(std::ranges::count(variables, name + std::string("=v")) == (name == std::string("POCL_DEBUG")));
    ::unsetenv(name);
  }
}

TEST_CASE("the doctor names what keeps a GPU from use") {
  const Scratch machine("");
  const auto add = [&](const std::string& path, std::string_view content = "") {
    REQUIRE(replace_file(machine.path() + path, content));
  };
  const auto fix = [&] {
    const std::vector<Finding> findings = explain_missing_gpu(machine.path());
    REQUIRE(findings.size() == 1);
    return findings[0].fix;
  };
  add("/sys/bus/pci/devices/bridge/vendor", "0x8086\n");
  add("/sys/bus/pci/devices/bridge/class", "0x060000\n");
  CHECK(explain_missing_gpu(machine.path()).empty());

  SECTION("NVIDIA") {
    add("/sys/bus/pci/devices/card/vendor", "0x10de\n");
    add("/sys/bus/pci/devices/card/class", "0x030200\n");
    CHECK(fix().starts_with("sudo modprobe nvidia"));
    add("/.dockerenv");
    CHECK(fix() == "docker run --gpus all");
    add("/dev/nvidiactl");
    CHECK(fix().ends_with("NVIDIA_DRIVER_CAPABILITIES=compute,utility"));
  }
  SECTION("Intel") {
    for (const std::string device : {"/sys/bus/pci/devices/card", "/sys/class/drm/renderD128/device"}) {
      add(device + "/vendor", "0x8086\n");
      add(device + "/class", "0x030000\n");
    }
    add("/dev/dri/renderD128");
    CHECK(fix().starts_with("sudo apt install intel-opencl-icd"));
  }
  SECTION("Mali") {
    add("/sys/bus/platform/devices/gpu/uevent", "DRIVER=mali\nOF_NAME=gpu\n");
    add("/dev/mali0");
    CHECK(fix().find("libmali") != std::string::npos);
  }
}
