// The decisions of `tune`.
#include "measure/tune.hpp"

#include <algorithm>
#include <cstring>
#include <random>
#include <set>

#include "catch.hpp"
#include "lower/interpreter.hpp"
#include "lower/tiling.hpp"
#include "measure/retest.hpp"
#include "measure/sample.hpp"
#include "ops/tuning.hpp"
#include "problems.hpp"
#include "tuned_gpu.hpp"

namespace clserve {
namespace {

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
  const Tiling standard = default_tiling(vector_add_op.reducer, DType::Int32, tuned_gpu());

  TuneReport::Kernel tune_add(double seconds = 600, std::size_t times = 1) {
    return tune(std::vector(times, &vector_add_op), DType::Int32, Seconds(seconds), *this).kernels.front();
  }
  std::optional<Tiling> kept() const { return tuning_.tiling("vector_add", DType::Int32); }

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
  void hold(const std::function<void()>& work) override { work(); }
  std::pair<std::uint32_t, std::uint32_t> launches_in_flight() const override { return {}; }
  void note_progress(double /*fraction*/) override {}
  void record(const Stage& /*stage*/) override {}
  void record(const Input& /*input*/) override {}
  void name_kernel(const std::string& /*name*/) override {}
  void warn(std::string /*sentence*/) override {}
  void check_cancelled() const override {}

 private:
  DeviceFacts device_ = tuned_gpu();
  Budget budget_;
  Tuning tuning_{"", device_};
  std::map<std::uint32_t, std::vector<std::uint32_t>> buffers_;
};

double quick_at_64(const FakeLaunch& launch) { return launch.local == 64 ? 50 : 100; }

TEST_CASE("tune finds a tiling that is several changes from the default") {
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
    if (!launch.program.on_trial) lasting.insert(launch.program.options + launch.program.source);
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
  session.tuning().keep_tilings({{"vector_add", DType::Int32, with_local(session.standard, 32)}});
  const auto kernel = session.tune_add();
  CHECK_FALSE(luck);
  CHECK(kernel.best == session.standard);
  CHECK(kernel.best_us == kernel.default_us);
  CHECK_FALSE(session.kept());
}

TEST_CASE("a retest tells a gain from noise and drift") {
  std::mt19937 random(1);
  const auto noisy = [&](double us) {
    return [&random, us] { return us * (0.9 + random() % 1000 / 5000.0); };
  };
  int equals = 0;
  int betters = 0;
  for (int match = 0; match < 1000; ++match) {
    equals += retest(noisy(100), noisy(100)).won ? 1 : 0;
    betters += retest(noisy(100), noisy(85)).won ? 1 : 0;
  }
  CHECK(equals < 15);
  CHECK(betters > 950);
  CHECK_FALSE(retest([] { return 100; }, [] { return 99; }).won);
  CHECK_FALSE(retest([] { return 0; }, [] { return 0; }).won);
  double us = 100;
  const auto warming = [&] { return us *= 0.9; };
  CHECK_FALSE(retest(warming, warming).won);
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
      return launch.program.source.find("number0") == std::string::npos ? launch.count : 0;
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
  const Tiling earlier = with_local(session.standard, 64);
  session.tuning().keep_tilings({{"vector_add", DType::Int32, earlier}});
  CHECK(session.tune_add(0).tried == 2);
  CHECK(session.kept() == earlier);
}

TEST_CASE("a kept tiling that the device does not allow is not used") {
  AddingSession session;
  session.tuning().keep_tilings({{"vector_add", DType::Int32, Tiling{.local = 2048}}});
  CHECK(usual_tiling(vector_add_op.reducer, DType::Int32, session) == session.standard);
}

TEST_CASE("losing any one element of a sample changes its sum and its mean") {
  AddingSession session;
  for (const DTypeFacts& facts : dtype_table) {
    for (const TimedOp* op : {&sum_op, &mean_op}) {
      const Sample sample(*op, facts.dtype, {501, SampleLayout::Extremes::InsideTwice, true}, session);
      int unnoticed = 0;
      const Pass whole = sample.call.pass(session.device());
      for (std::size_t lost = 0; lost < 501; ++lost) {
        Pass pass = whole;
        BlockPtr& values = std::get<BlockPtr>(pass.loads.at(0).array.content);
        const auto block = Block::copy_of(session.budget(), values->bytes());
        std::memset(block->data() + lost * facts.size, 0, facts.size);
        values = block;
        unnoticed += run_on_host(pass, session.budget())->bytes() == sample.expected->bytes() ? 1 : 0;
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
    const auto index = [&](const TimedOp& op, SampleLayout::Extremes extremes) {
      const Sample sample(op, facts.dtype, {501, extremes}, session);
      return sample.expected->as<std::int64_t>().front();
    };
    CHECK(index(argmax_op, FirstAndLast) == 0);
    CHECK(index(argmin_op, FirstAndLast) == 500);
    CHECK(index(argmax_op, LastAndFirst) == 500);
    CHECK(index(argmin_op, LastAndFirst) == 0);
  }
}

}  // namespace
}  // namespace clserve
