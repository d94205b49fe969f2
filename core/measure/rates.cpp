#include "measure/rates.hpp"

#include "lower/planning.hpp"
#include "measure/fit.hpp"
#include "measure/sample.hpp"
#include "ops/statistics.hpp"

namespace clserve {
namespace {

// On 0, 1, 2, ..., made on the device: the host needs no room for them, and no memory can compress them.
TimedCall call_on_range(const TimedOp& op, std::uint64_t count) {
  const Operand range{"a", DType::UInt32, {count}, Sequence{Generator::Kind::Range, 0, 1}};
  return {&op, std::vector(op.arity(), range)};
}

void check_on_range(const TimedCall& call, const Array& result) {
  const std::uint64_t n = call.count();
  const Block& block = *result.block;
  bool right = true;
  if (call.op == &sum_op) {
    right = block.as<std::uint64_t>().front() == n * (n - 1) / 2;
  } else if (call.op == &max_op) {
    right = block.as<std::uint32_t>().front() == n - 1;
  } else {
    right = std::ranges::all_of(block.as<std::uint32_t>(),
                                [index = 0U](std::uint32_t value) mutable { return value == 2 * index++; });
  }
  if (!right) throw wrong_result(call.op->name, call.dtype(), n);
}

double best_gbs_of(const TimedOp& op, Session& session) {
  const DeviceFacts& device = session.device();
  const Tiling tiling =
      launchable(usual_tiling(op.reducer, DType::UInt32, session), op, DType::UInt32, session);
  const auto run = [&](std::uint64_t count, std::uint32_t passes) {
    const TimedCall call = call_on_range(op, count);
    const Execution execution =
        execute(call, tiling, {.repeat = passes, .download = count <= 1 << 15}, session);
    if (execution.result.block) check_on_range(call, execution.result);
    return execution.profile;
  };

  const std::uint64_t bytes = std::min(2 * bytes_past_caches(device), device_room(device));
  std::uint64_t count = 0;
  double us = 0;
  for (const std::uint64_t size : counts_up_to(bytes / arrays_moved(op) / size_of(DType::UInt32))) {
    count = size;
    us = run(count, 1).min_us;
    if (4 * us > longest_launch_us) break;
  }
  // Long enough for a GPU's clocks to rise.
  const KernelProfile profile = run(count, passes_within(300'000, us));
  return gigabytes_per_second(static_cast<double>(profile.bytes), profile.min_us);
}

Stage stage_named(const PlanReport& report, Stage::Name name) {
  const auto stage = std::ranges::find(report.stages, name, &Stage::name);
  if (stage != report.stages.end()) return *stage;
  throw Problem(Code::Internal, "The device did not time its " + std::string(name_of(name)) + " stage.");
}

}  // namespace

double measure_peak_gbs(Session& session) {
  double peak = 0;
  for (const TimedOp* op : {&sum_op, &max_op, &vector_add_op})
    peak = std::max(peak, best_gbs_of(*op, session));
  return peak;
}

TransferRates measure_transfers(Session& session) {
  // No device computes in place on a source that starts at such an odd place.
  constexpr std::uint64_t offset = 32;
  const DeviceFacts& device = session.device();
  const std::uint64_t wanted =
      std::min({bytes_past_caches(device), device.max_allocation, std::uint64_t{256} << 20});
  const std::uint64_t count = host_room(session.budget(), 2 * wanted) / 2 / size_of(DType::UInt64);
  const BlockPtr source = test_values(DType::UInt64, {count}, 0, session.budget());
  const std::uint64_t bytes = source->size() - offset;

  std::vector<double> up;
  std::vector<double> down;
  const Time enough = after(Seconds(1));
  // The first round also pays for the device's buffer.
  while (up.size() < 3 || (up.size() < 9 && Clock::now() < enough)) {
    const auto copy = Block::create(session.budget(), bytes);  // fresh, as a job's result is
    Plan plan;
    plan.add(Buffer{bytes, Buffer::Source{source, offset}, Buffer::Destination{copy}, "a"});
    const PlanReport report = session.run(plan);
    if (up.empty()) {
      copy->prefault(0, bytes);
      if (copy->bytes() != source->bytes().substr(offset)) throw wrong_result("copy", DType::UInt8, bytes);
    }
    up.push_back(microseconds(stage_named(report, Stage::Name::Upload).duration));
    down.push_back(microseconds(stage_named(report, Stage::Name::Download).duration));
  }
  return {gigabytes_per_second(static_cast<double>(bytes), median(up)),
          gigabytes_per_second(static_cast<double>(bytes), median(down))};
}

double measure_launch_us(Session& session) {
  const Sample sample(vector_add_op, DType::Float32, {.count = 1}, session);
  const Tiling tiling = launchable(usual_tiling(vector_add_op.reducer, DType::Float32, session),
                                   vector_add_op, DType::Float32, session);
  const Pass pass = sample.call.pass(session.device());
  const Plan plan =
      plan_piece(pass, tiling, Pieces(pass, session.device()), {0, {1}}, session.device(), session.budget());
  std::vector<double> times(101);
  for (double& us : times) {
    // With the operands already there, the launch is the first thing that follows the allocation.
    const PlanReport report = session.run(plan);
    const Stage before = stage_named(report, Stage::Name::Allocate);
    const Stage kernel = stage_named(report, Stage::Name::Kernel);
    us = microseconds(kernel.start + kernel.duration - (before.start + before.duration));
  }
  return median(times);
}

}  // namespace clserve
