#include <algorithm>
#include <cstdlib>
#include <thread>

#include "catch.hpp"
#include "jobs/descriptor_shares.hpp"
#include "jobs/devices/job_queue.hpp"
#include "jobs/discovery/hardware.hpp"
#include "jobs/history.hpp"
#include "jobs/stored/array_store.hpp"
#include "jobs/supervision/driver.hpp"
#include "jobs/supervision/scratch.hpp"
#include "problems.hpp"
#include "system/files.hpp"

using namespace clserve;

namespace {

std::shared_ptr<Job> job_with_outputs(History& history,
                                      const std::vector<std::pair<BlockPtr, std::string>>& stores) {
  auto job = std::make_shared<Job>(JobState{.writes = {"x"}});
  history.add(job, History::Client::Waits);
  Outcome outcome;
  for (const auto& [block, store] : stores)
    outcome.outputs.push_back({"y", {DType::UInt8, {block->size()}, block}, store});
  job->end([&](JobState& state) { state.outcome = std::make_shared<const Outcome>(std::move(outcome)); });
  return job;
}

std::vector<std::shared_ptr<Job>> ended_jobs(History& history, int count,
                                             History::Client client = History::Client::Waits,
                                             const std::string& detail = "") {
  std::vector<std::shared_ptr<Job>> jobs;
  for (int i = 0; i < count; ++i) {
    history.add(jobs.emplace_back(std::make_shared<Job>(JobState{})), client);
    jobs.back()->fail({Code::Invalid, detail});
    history.note_ended(*jobs.back());
  }
  return jobs;
}

bool remembers(const History& history, const std::shared_ptr<Job>& job) {
  return history.before(job->number() + 1) == job;
}

}  // namespace

TEST_CASE("outputs are evicted oldest first, and only if that makes the room") {
  Budget budget(1000);
  History history;
  budget.evict_from(history);
  const BlockPtr stored = Block::create(budget, 300);
  const auto shares_stored = job_with_outputs(history, {{stored, "x"}});
  const auto older = job_with_outputs(history, {{Block::create(budget, 300), ""}});
  const auto newer = job_with_outputs(history, {{Block::create(budget, 300), ""}});

  CHECK(problem_from([&] { budget.take(701); }).code == Code::OutOfMemory);
  CHECK(budget.used() == 900);
  CHECK(budget.evictable() == 600);
  budget.take(200);
  CHECK_FALSE(shares_stored->state().evicted);
  CHECK(older->state().evicted);
  CHECK_FALSE(newer->state().evicted);
}

TEST_CASE("a stored output that was replaced is evicted first, and alone") {
  Budget budget(1000);
  History history;
  budget.evict_from(history);
  const auto older = job_with_outputs(history, {{Block::create(budget, 300), ""}});
  const auto mixed =
      job_with_outputs(history, {{Block::create(budget, 300), "x"}, {Block::create(budget, 300), ""}});
  budget.take(400);
  CHECK_FALSE(older->state().evicted);
  CHECK_FALSE(mixed->state().outcome->outputs[0].array.block);
  CHECK(mixed->state().outcome->outputs[1].array.block);
  CHECK_NOTHROW(budget.take(1000));
}

TEST_CASE("history keeps the last thousand jobs, and a long one for a thousand after its end") {
  History history;
  const auto long_one = std::make_shared<Job>(JobState{});
  history.add(long_one, History::Client::Waits);
  const auto jobs = ended_jobs(history, 1001);
  CHECK(history.find(long_one->id()) == long_one);
  CHECK(problem_from([&] { history.find(jobs[0]->id()); }).code == Code::NotFound);
  CHECK(history.find(jobs[1]->id()) == jobs[1]);
  CHECK(history.before(UINT64_MAX) == jobs.back());

  long_one->fail({});
  history.note_ended(*long_one);
  ended_jobs(history, 999);
  CHECK(remembers(history, long_one));
  ended_jobs(history, 1);
  CHECK_FALSE(remembers(history, long_one));
  CHECK(long_one.use_count() == 1);
}

TEST_CASE("a job that nobody has fetched stays, and once fetched lasts for another thousand") {
  History history;
  const auto job = ended_jobs(history, 1, History::Client::ComesBack).front();
  ended_jobs(history, 3000);
  history.note_fetched(*job);
  ended_jobs(history, 999);
  CHECK(remembers(history, job));
  history.note_fetched(*job);
  ended_jobs(history, 1);
  CHECK_FALSE(remembers(history, job));
}

TEST_CASE("the oldest unfetched jobs go at any of the limits") {
  const auto [limits, kept] = GENERATE(table<UnfetchedLimits, int>(
      {{UnfetchedLimits(), 10}, {{.jobs = 3}, 3}, {{.bytes = 550'000}, 5}, {{.age = Seconds(0)}, 0}}));
  History history(limits);
  const auto jobs = ended_jobs(history, 10, History::Client::ComesBack, std::string(100'000, 'x'));
  ended_jobs(history, 1000);
  for (int i = 0; i < 10; ++i) CHECK(remembers(history, jobs[i]) == (i >= 10 - kept));
}

TEST_CASE("descriptors for arrays and connections leave enough for every device's workers") {
  const std::uint64_t limit = GENERATE(1024, 4096, 1 << 20);
  const std::uint64_t devices = GENERATE(0, 1, 8, 24);
  const DescriptorShares shares(limit, 5, devices);
  CHECK(shares.arrays + shares.connections + 5 + 22 * devices <= limit);
  CHECK(shares.connections >= 4);
  CHECK(shares.arrays >= 256);
}

TEST_CASE("a cancelled job stays cancelled") {
  Job job{JobState{}};
  job.fail({Code::Cancelled, ""});
  job.end([](JobState& state) { state.status = JobStatus::Done; });
  CHECK(job.state().status == JobStatus::Cancelled);
}

TEST_CASE("turns go in order, but one who joins at the front comes next") {
  JobQueue queue;
  std::optional<JobQueue::Place> holder(std::in_place, queue, 0, JobQueue::At::Back);
  std::vector<int> order;
  std::vector<std::thread> jobs;
  for (const int job : {1, 2, 3}) {
    auto place =
        std::make_unique<JobQueue::Place>(queue, job, job == 3 ? JobQueue::At::Front : JobQueue::At::Back);
    jobs.emplace_back([&, job, place = std::move(place)]() mutable {
      place->await_front([] {});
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
  const std::vector<std::string> variables = worker_environment({"libmali.so"}, "", false);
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
