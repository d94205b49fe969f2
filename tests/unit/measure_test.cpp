// The decisions of `tune` and `benchmark`, and the file in which their results last.
#include <algorithm>
#include <cstring>
#include <random>
#include <set>
#include <thread>

#include "catch.hpp"
#include "ops/measure/benchmark.hpp"
#include "ops/measure/fit.hpp"
#include "ops/measure/rematch.hpp"
#include "ops/measure/sample.hpp"
#include "ops/measure/tune.hpp"
#include "ops/planning.hpp"
#include "ops/tuning.hpp"
#include "problems.hpp"
#include "system/files.hpp"

namespace clserve {
namespace {

DeviceFacts tuned_gpu() {
  return {.name = "Example GPU",
          .type = DeviceType::Gpu,
          .driver_version = "1.2.3",
          .platform = {.name = "Example", .version = "OpenCL 3.0"},
          .compute_units = 4,
          .global_memory = 4 << 20,
          .local_memory = 32 << 10,
          .max_allocation = 1 << 20,
          .max_work_group_size = 1024};
}

struct FakeLaunch {
  std::uint64_t local = 0;
  std::uint32_t count = 0;
  Program program;
};

// A device that only adds int32. Like a real one, it leaves old results in the buffers that it reuses.
class AddingSession final : public Session {
 public:
  std::function<double(const FakeLaunch&)> us = [](const FakeLaunch&) { return 100.0; };
  std::function<std::uint32_t(const FakeLaunch&)> written = [](const FakeLaunch& launch) {
    return launch.count;
  };
  std::vector<FakeLaunch> launches;
  std::vector<double> progress;
  const KernelShape standard = default_shape(vector_add_op, DType::Int32, tuned_gpu());

  TuneReport::Kernel tune_add(double seconds = 600, std::size_t times = 1) {
    return tune(std::vector(times, &vector_add_op), DType::Int32, Seconds(seconds), *this).kernels.front();
  }
  std::optional<KernelShape> kept() const { return tuning_.shape("vector_add", DType::Int32); }

  PlanReport run(const Plan& plan) override {
    const auto& arguments = plan.launches.front().arguments;
    const auto operand = [&](std::size_t index) {
      if (const auto* value = std::get_if<ValueArgument>(&arguments[index]))
        return std::string_view(value->bytes);
      return plan.buffers[std::get<BufferArgument>(arguments[index]).index].source->block->bytes();
    };
    const auto element = [](std::string_view bytes, std::size_t index) {
      std::uint32_t value = 0;
      std::memcpy(&value, &bytes[bytes.size() == 4 ? 0 : 4 * index], 4);
      return value;
    };
    const FakeLaunch launch{plan.launches.front().local.front(), element(operand(2), 0),
                            plan.programs.front()};
    launches.push_back(launch);
    const double pass_us = us(launch);

    std::vector<std::uint32_t>& out = buffers_[launch.count];
    out.resize(launch.count);
    const std::string_view a = operand(0);
    const std::string_view b = operand(1);
    for (std::uint32_t i = written(launch); i-- > 0;) out[i] = element(a, i) + element(b, i);
    if (const auto& to = plan.buffers.back().destination)
      std::memcpy(to->block->data(), out.data(), 4 * out.size());
    return {std::vector(std::max(plan.repeat, 1U), pass_us)};
  }

  const DeviceFacts& device() const override { return device_; }
  Budget& budget() override { return budget_; }
  Tuning& tuning() override { return tuning_; }
  ProgramInfo build(const Program& /*program*/) override { return {}; }
  void expect_progress(double from, double /*to*/) override { progress.push_back(from); }
  void record(const Stage& /*stage*/) override {}
  void record(const Input& /*input*/) override {}
  void check_cancelled() const override {}

 private:
  DeviceFacts device_ = tuned_gpu();
  Budget budget_;
  Tuning tuning_{"", device_};
  std::map<std::uint32_t, std::vector<std::uint32_t>> buffers_;
};

double quick_at_64(const FakeLaunch& launch) { return launch.local == 64 ? 50 : 100; }

class TuningFolder {
 public:
  TuningFolder() { REQUIRE(::mkdtemp(path.data())); }
  ~TuningFolder() { remove_tree(path); }

  std::string file() const { return path + "/tuning/" + tuning_file_name(tuned_gpu()); }

  std::string path = "/tmp/clserve-tuning-XXXXXX";
};

// As the first release wrote it. This must stay readable.
const std::string version_1_file =
    "clserve tuning 1\ndevice Example GPU\nplatform Example, OpenCL 3.0\ndriver 1.2.3\n"
    "peak gbs=24.5 check=4e4d58f9\n"
    "shape op=sum dtype=float32 local=128 vector_bytes=16 loads_per_step=4 groups_per_unit=8 "
    "access=strided kernels=0123abcd check=df35a984\n";

TEST_CASE("tune finds a shape that is several changes from the default") {
  AddingSession session;
  session.us = [](const FakeLaunch& launch) {
    const auto has = [&](const char* define) {
      return launch.program.options.find(define) != std::string::npos;
    };
    return quick_at_64(launch) * (has("-DLANES=8 ") ? 0.5 : 1) * (has("-DLOADS=8 ") ? 0.5 : 1);
  };
  const auto kernel = session.tune_add();
  CHECK(kernel.best.local == 64);
  CHECK(kernel.best.vector_bytes == 32);
  CHECK(kernel.best.loads_per_step == 8);
  CHECK(kernel.default_us == 100);
  CHECK(kernel.best_us == 12.5);
  CHECK(kernel.refused == 0);
  CHECK(session.kept() == kernel.best);
  CHECK(std::ranges::is_sorted(session.progress));

  // Only the default, and the winner with and without a lone number, are worth a place in the cache.
  std::set<std::string> lasting;
  for (const FakeLaunch& launch : session.launches) {
    if (!launch.program.on_trial) lasting.insert(launch.program.options);
  }
  CHECK(lasting.size() == 3);
}

TEST_CASE("tune keeps the default when a candidate was only lucky") {
  AddingSession session;
  std::uint32_t largest = 0;
  bool luck = true;
  session.us = [&](const FakeLaunch& launch) {
    largest = std::max(largest, launch.count);
    return launch.local == 64 && launch.count == largest && std::exchange(luck, false) ? 10.0 : 100.0;
  };
  session.tuning().keep_shapes({{"vector_add", DType::Int32, with_local(session.standard, 32)}});
  const auto kernel = session.tune_add();
  CHECK_FALSE(luck);
  CHECK(kernel.best == session.standard);
  CHECK(kernel.best_us == kernel.default_us);
  CHECK_FALSE(session.kept());
}

TEST_CASE("a rematch tells a gain from noise and drift") {
  std::mt19937 random(1);
  const auto noisy = [&](double us) {
    return [&random, us] { return us * (0.9 + random() % 1000 / 5000.0); };
  };
  int equals = 0;
  int betters = 0;
  for (int match = 0; match < 1000; ++match) {
    equals += rematch(noisy(100), noisy(100)).won ? 1 : 0;
    betters += rematch(noisy(100), noisy(85)).won ? 1 : 0;
  }
  CHECK(equals < 15);
  CHECK(betters > 950);
  CHECK_FALSE(rematch([] { return 100; }, [] { return 99; }).won);
  CHECK_FALSE(rematch([] { return 0; }, [] { return 0; }).won);
  double us = 100;
  const auto warming = [&] { return us *= 0.9; };
  CHECK_FALSE(rematch(warming, warming).won);
}

TEST_CASE("tune skips and counts a candidate that fails") {
  const Code code = GENERATE(Code::BuildFailed, Code::Crashed, Code::TimedOut, Code::Internal);
  AddingSession session;
  session.us = [&](const FakeLaunch& launch) {
    if (launch.local == 1024) throw Problem(code, "no");
    return quick_at_64(launch);
  };
  const auto kernel = session.tune_add();
  CHECK(kernel.best.local == 64);
  CHECK(kernel.refused >= 1);
  CHECK(kernel.refused == std::ranges::count(session.launches, 1024U, &FakeLaunch::local));
  CHECK(kernel.tried > kernel.refused);
}

TEST_CASE("a wrong candidate never wins, however quick") {
  AddingSession session;
  session.us = quick_at_64;
  std::function<std::uint32_t(const FakeLaunch&)> slip;
  SECTION("it writes nothing") {
    slip = [](const FakeLaunch&) { return 0; };
  }
  SECTION("it drops the tail") {
    slip = [](const FakeLaunch& launch) { return launch.count / 2 * 2; };
  }
  SECTION("it fails only on much data") {
    slip = [](const FakeLaunch& launch) { return std::min(launch.count, 50000U); };
  }
  SECTION("it fails only with a lone number") {
    slip = [](const FakeLaunch& launch) {
      return launch.program.options.find("B_IS_NUMBER=1") == std::string::npos ? launch.count : 0;
    };
  }
  session.written = [&](const FakeLaunch& launch) {
    return launch.local == 64 ? slip(launch) : launch.count;
  };
  const auto kernel = session.tune_add();
  CHECK(kernel.best == session.standard);
  CHECK(kernel.refused >= 1);
  CHECK_FALSE(session.kept());
}

TEST_CASE("a wrong default fails the tune") {
  AddingSession session;
  session.written = [](const FakeLaunch& launch) { return launch.count - 1; };
  CHECK(mentions(problem_from([&] { session.tune_add(); }), "differs from the host's"));
}

TEST_CASE("no launch of a tune comes near a watchdog") {
  const double us_per_element = GENERATE(0.01, 1.0, 20.0);
  const double handicap = GENERATE(3.9, 50.0);
  AddingSession session;
  double longest_us = 0;
  session.us = [&](const FakeLaunch& launch) {
    const double us = launch.count * us_per_element * (launch.local == session.standard.local ? 1 : handicap);
    longest_us = std::max(longest_us, us);
    return us;
  };
  CHECK(session.tune_add().best == session.standard);
  CHECK(longest_us < 500'000);
}

TEST_CASE("a cancelled tune keeps nothing, not even of the ops that it finished") {
  AddingSession session;
  session.us = [&](const FakeLaunch& launch) {
    if (session.progress.back() >= 0.5 && launch.local == 64) throw Problem(Code::Cancelled, "cancelled");
    return quick_at_64(launch);
  };
  CHECK(problem_from([&] { session.tune_add(600, 2); }).code == Code::Cancelled);
  CHECK_FALSE(session.kept());
}

TEST_CASE("a tune with no time still lets an earlier winner defend its place") {
  AddingSession session;
  session.us = quick_at_64;
  CHECK(session.tune_add(0).tried == 1);
  const KernelShape earlier = with_local(session.standard, 64);
  session.tuning().keep_shapes({{"vector_add", DType::Int32, earlier}});
  CHECK(session.tune_add(0).tried == 2);
  CHECK(session.kept() == earlier);
}

TEST_CASE("losing any one element of a sample changes its sum and its mean") {
  AddingSession session;
  for (const DTypeFacts& facts : dtype_table) {
    for (const BuiltIn* op : {&sum_op, &mean_op}) {
      const Sample sample(*op, facts.dtype, {501, SampleLayout::Extremes::InsideTwice, true}, session);
      const std::string right(sample.host.result->bytes());
      int unnoticed = 0;
      for (std::size_t lost = 0; lost < 501; ++lost) {
        HostCall host = sample.host;
        const auto block = Block::copy_of(session.budget(), host.operands[0].block->bytes());
        std::memset(block->data() + lost * facts.size, 0, facts.size);
        host.operands[0].block = block;
        op->reference(host);
        unnoticed += host.result->bytes() == right ? 1 : 0;
      }
      INFO(op->name << " of " << facts.name);
      CHECK(unnoticed == 0);
    }
  }
}

TEST_CASE("samples hide each extreme at both ends") {
  using enum SampleLayout::Extremes;
  AddingSession session;
  for (const DTypeFacts& facts : dtype_table) {
    const auto index = [&](const BuiltIn& op, SampleLayout::Extremes extremes) {
      const Sample sample(op, facts.dtype, {501, extremes}, session);
      return sample.host.result->as<std::int64_t>().front();
    };
    CHECK(index(argmax_op, FirstAndLast) == 0);
    CHECK(index(argmin_op, FirstAndLast) == 500);
    CHECK(index(argmax_op, LastAndFirst) == 500);
    CHECK(index(argmin_op, LastAndFirst) == 0);
  }
}

TEST_CASE("a crossover is the size from which the device wins at every size") {
  const auto crossover = [](const std::vector<double>& kernel_us) {
    std::vector<BenchmarkReport::Size> sizes;
    std::uint64_t n = 0;
    for (const double us : kernel_us) {
      sizes.push_back({"sum", ++n, 10, us, us + 5});
      sizes.push_back({"max", n, 10, 99, 99});
    }
    const auto found = crossover_of("sum", sizes);
    return std::vector{found.resident_n.value_or(0), found.end_to_end_n.value_or(0)};
  };
  using Sizes = std::vector<std::uint64_t>;
  CHECK(crossover({20, 8, 2}) == Sizes{2, 3});
  CHECK(crossover({1, 1, 1}) == Sizes{1, 1});
  CHECK(crossover({1, 20, 8, 8}) == Sizes{3, 0});
  CHECK(crossover({1, 1, 10}) == Sizes{0, 0});
  CHECK(crossover({0, 8}) == Sizes{2, 0});
  CHECK(benchmark_sizes(4096) == Sizes{1024, 2048, 4096});
  CHECK(benchmark_sizes(3000) == Sizes{1024, 2048, 3000});
  CHECK(benchmark_sizes(1) == Sizes{1});
}

TEST_CASE("measurements fit the device and the memory that is left") {
  DeviceFacts device = tuned_gpu();
  CHECK(bytes_past_caches(device) == 1 << 20);
  device.global_memory = 16ULL << 30;
  device.global_cache = 200 << 20;
  CHECK(bytes_past_caches(device) == 1600 << 20);

  Budget budget(64 << 20);
  CHECK(host_room(budget, 1000) == 1000);
  CHECK(host_room(budget, 1 << 30) == 32 << 20);
  Budget::Lease held = budget.take(59 << 20);
  CHECK(host_room(budget, 1 << 30) == 4 << 20);
  held.resize(64 << 20);
  CHECK(problem_from([&] { host_room(budget, 1 << 30); }).code == Code::OutOfMemory);
}

TEST_CASE("the tuning file of version 1 reads and writes") {
  const Measurements expected{24.5, {{{"sum", DType::Float32}, {{128, 16, 4, 8}, "0123abcd"}}}};
  CHECK(read_tuning_file(tuned_gpu(), version_1_file) == expected);
  CHECK(write_tuning_file(tuned_gpu(), expected) == version_1_file);
  CHECK(tuning_file_name(tuned_gpu()) == "783d014b.txt");
}

TEST_CASE("damage to a tuning file loses entries, and never changes one") {
  const Measurements whole = read_tuning_file(tuned_gpu(), version_1_file);
  for (std::size_t at = 0; at + 1 < version_1_file.size(); ++at) {
    std::string altered = version_1_file;
    altered[at] ^= 3;  // also turns version 1 into 2
    for (const std::string& text : {altered, version_1_file.substr(0, at)}) {
      const Measurements read = read_tuning_file(tuned_gpu(), text);
      INFO(text);
      CHECK_FALSE(read == whole);
      CHECK((!read.peak_gbs || read.peak_gbs == whole.peak_gbs));
      CHECK((read.winners.empty() || read.winners == whole.winners));
    }
  }
  DeviceFacts updated = tuned_gpu();
  updated.driver_version = "1.2";
  CHECK(read_tuning_file(updated, version_1_file) == Measurements{});
}

TEST_CASE("a winner does not outlive the kernels that it won with") {
  const TuningFolder folder;
  REQUIRE(replace_file(folder.file(), version_1_file));
  const Tuning tuning(folder.path, tuned_gpu());
  CHECK(tuning.peak_gbs() == 24.5);
  CHECK_FALSE(tuning.shape("sum", DType::Float32));
}

TEST_CASE("a kept shape that the device does not allow is not used") {
  AddingSession session;
  session.tuning().keep_shapes({{"vector_add", DType::Int32, KernelShape{.local = 2048}}});
  CHECK(usual_shape(vector_add_op, DType::Int32, session) == session.standard);
}

TEST_CASE("tunings that share a folder keep each other's winners") {
  const TuningFolder folder;
  std::vector<std::thread> threads;
  threads.reserve(dtype_table.size());
  for (const DTypeFacts& facts : dtype_table) {
    threads.emplace_back([&] {
      Tuning tuning(folder.path, tuned_gpu());
      for (const BuiltIn* op : built_ins())
        tuning.keep_shapes({{std::string(op->name), facts.dtype, KernelShape{.local = facts.size}}});
    });
  }
  for (std::thread& thread : threads) thread.join();
  const Tuning tuning(folder.path, tuned_gpu());
  for (const DTypeFacts& facts : dtype_table) {
    for (const BuiltIn* op : built_ins())
      CHECK(tuning.shape(std::string(op->name), facts.dtype) == KernelShape{.local = facts.size});
  }
}

TEST_CASE("tuning lasts in memory where it cannot be saved") {
  Tuning tuning("/dev/null/cache", tuned_gpu());
  tuning.keep_shapes({{"sum", DType::Int8, KernelShape{}}});
  tuning.keep_peak_gbs(3);
  CHECK(tuning.shape("sum", DType::Int8) == KernelShape{});
  CHECK(tuning.peak_gbs() == 3);
}

}  // namespace
}  // namespace clserve
