#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "catch.hpp"
#include "lower/interpreter.hpp"
#include "lower/planning.hpp"
#include "measure/timed_op.hpp"
#include "operands/float_range.hpp"
#include "ops/host_loops.hpp"
#include "reducers/exact_sum.hpp"
#include "small_gpu.hpp"

namespace clserve {
namespace {

constexpr FloatFormat double_format(DType::Float64);

double exact_quotient(std::initializer_list<double> values, std::uint64_t divisor = 1) {
  ExactSum sum;
  for (const double value : values) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    sum.add(double_format.mantissa_of(bits), double_format.position_of(bits));
  }
  return std::bit_cast<double>(
      sum.total().to_float(double_format, -double_format.position_of_integers(), divisor));
}

double any_finite_double(std::mt19937_64& random, std::uint64_t exponents) {
  return std::bit_cast<double>((random() & 0x800fffffffffffff) | random() % exponents << 52);
}

TimedCall call_on_random(const TimedOp& op, DType dtype, std::uint64_t n) {
  const Operand operand{"a", dtype, {n}, Sequence{Generator::Kind::Random, 1}};
  return {&op, std::vector(op.arity(), operand)};
}

Plan first_plan(const Pass& pass, const Tiling& tiling, const DeviceFacts& device) {
  Budget budget;
  const Pieces pieces(pass, device);
  return plan_piece(pass, tiling, pieces, pieces.starting_at(0).value(), device, budget);
}

// The processor rounds each single operation correctly, so it can judge one.
TEST_CASE("An exact sum rounds as IEEE 754 does") {
  std::mt19937_64 random(1);
  int wrong = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const std::uint64_t exponents = trial % 2 == 0 ? 60 : 2047;
    const double x = any_finite_double(random, exponents);
    const double y = any_finite_double(random, exponents);
    const double noise = any_finite_double(random, 2047);
    const std::uint64_t divisor = 1 + (random() >> (17 + trial % 47));
    wrong += exact_quotient({x, noise, y, -noise}) != x + y;
    wrong += exact_quotient({x}, divisor) != x / static_cast<double>(divisor);
  }
  CHECK(wrong == 0);
}

TEST_CASE("An exact sum at ties and at the ends of the range") {
  constexpr double largest = std::numeric_limits<double>::max();
  CHECK(exact_quotient({0x1p53, 1}) == 0x1p53);
  CHECK(exact_quotient({0x1p53, 3}) == 0x1p53 + 4);
  CHECK(exact_quotient({0x1p53, 1, 0x1p-1074}) == 0x1p53 + 2);
  CHECK(exact_quotient({largest, 0x1p970, -0x1p-1074}) == largest);
  CHECK(std::isinf(exact_quotient({largest, 0x1p970})));
  CHECK(exact_quotient({largest, largest}, 2) == largest);
  CHECK(exact_quotient({0x1p-1074}, 2) == 0);
  CHECK(exact_quotient({0x3p-1074}, 2) == 0x2p-1074);
  CHECK_FALSE(std::signbit(exact_quotient({-1, 1})));
}

TEST_CASE("An exact sum of integers knows what fits") {
  ExactSum sum;
  sum.add(-1, 63);
  CHECK(sum.total().to_bits(DType::Int64) == std::uint64_t{1} << 63);
  CHECK_FALSE(sum.total().to_bits(DType::UInt64));
  sum.add(-1, 0);
  CHECK_FALSE(sum.total().to_bits(DType::Int64));
  sum.add(3, 63);
  CHECK(sum.total().to_bits(DType::UInt64) == ~std::uint64_t{0});
  CHECK_FALSE(sum.total().to_bits(DType::Int64));
  sum.add(1, 0);
  CHECK_FALSE(sum.total().to_bits(DType::UInt64));
}

TEST_CASE("A float range is a fused multiply and add, at any index") {
  std::mt19937_64 random(2);
  int wrong = 0;
  for (int trial = 0; trial < 50000; ++trial) {
    const double start = any_finite_double(random, trial % 2 == 0 ? 200 : 2047);
    const double step = any_finite_double(random, trial % 2 == 0 ? 200 : 2047);
    const std::uint64_t index = random() >> (30 + trial % 33);
    const FloatRange range(DType::Float64, std::bit_cast<std::uint64_t>(start),
                           std::bit_cast<std::uint64_t>(step));
    wrong += std::bit_cast<double>(range.element(index)) != std::fma(static_cast<double>(index), step, start);
  }
  CHECK(wrong == 0);

  // 3 * step is a tie, which a start far below it breaks.
  const auto third_from = [](float start) {
    const FloatRange range(DType::Float32, std::bit_cast<std::uint32_t>(start),
                           std::bit_cast<std::uint32_t>(8388609.0F));
    return std::bit_cast<float>(static_cast<std::uint32_t>(range.element(3)));
  };
  CHECK(third_from(0) == 25165828.0F);
  CHECK(third_from(-1e-40F) == 25165826.0F);
}

TEST_CASE("Pieces cover an array, fit the device and start on pages") {
  const DeviceFacts device = small_gpu();
  for (const TimedOp* op : timed_ops()) {
    const TimedCall call = call_on_random(*op, DType::Float64, 1'000'000'007);
    const Pieces pieces(call.pass(device), device);
    std::uint64_t next = 0;
    bool all_fit = true;
    while (const auto piece = pieces.starting_at(next)) {
      const std::uint64_t bytes = piece->count() * 8;
      all_fit = all_fit && piece->first == next && next * 8 % 65536 == 0 && bytes <= device.max_allocation &&
                bytes * op->arity() < device.global_memory;
      next += piece->count();
    }
    CHECK(all_fit);
    CHECK(next == call.count());
  }
  CHECK_FALSE(Pieces(call_on_random(sum_op, DType::Int8, 0).pass(device), device).starting_at(0));
}

TEST_CASE("Every plan fits local memory, and leaves the host little to combine") {
  const DeviceFacts device = small_gpu();
  for (const TimedOp* op : {&sum_op, &argmin_op}) {
    for (const DTypeFacts& facts : dtype_table) {
      const Pass pass = call_on_random(*op, facts.dtype, 1'000'000'007).pass(device);
      const Tiling usual = default_tiling(op->reducer, facts.dtype, device);
      CHECK(is_usable(usual, facts.dtype, device));
      for (const std::uint64_t local : {1, 6, 1000, 1024}) {
        const Plan plan = first_plan(pass, with_local(usual, local), device);
        const Launch& launch = plan.launches.at(0);
        CHECK(launch.local == std::vector{local});
        CHECK(std::get<LocalArgument>(launch.arguments.rbegin()[1]).bytes + 600 < device.local_memory);
        CHECK(plan.buffers.back().bytes <= Block::largest_small);
      }
    }
  }
}

TEST_CASE("A large group takes shorter steps, which a CPU's stack can hold") {
  const DeviceFacts cpu{.max_work_group_size = 4096};
  Tiling tiling = default_tiling(&sum_reducer, DType::Float32, cpu);
  CHECK(is_usable(with_local(tiling, 4096), DType::Float32, cpu));
  tiling.local = 4096;
  CHECK_FALSE(is_usable(tiling, DType::Float32, cpu));
}

TEST_CASE("a + a is one buffer") {
  Budget budget;
  const Operand a{"a", DType::Int32, {4}, BlockPtr(Block::create(budget, 16))};
  const Pass pass = TimedCall{&vector_add_op, {a, a}}.pass(small_gpu());
  CHECK(first_plan(pass, default_tiling(nullptr, a.dtype, small_gpu()), small_gpu()).buffers.size() == 2);
}

TEST_CASE("The timed host loops do the op's real work") {
  Budget budget;
  for (const DTypeFacts& facts : dtype_table) {
    for (const TimedOp* op : {&vector_add_op, &sum_op, &min_op, &max_op, &argmin_op, &argmax_op}) {
      INFO(op->name << " " << facts.name);
      TimedCall call = call_on_random(*op, facts.dtype, 10'001);
      call.operands.back().content = Sequence{Generator::Kind::Random, 2};
      // A float sum of ones is exact in any order.
      if (op == &sum_op && is_float(facts.dtype)) {
        call.operands[0].content =
            bind_sequence({.kind = Generator::Kind::Fill, .value = "1"}, facts.dtype, "a");
      }
      const HostCall host(op->reducer, call.operands, budget);
      run_host_loop(op->reducer, host);
      CHECK(host.result->bytes() == run_on_host(call.pass(small_gpu()), budget)->bytes());
    }
  }
}

}  // namespace
}  // namespace clserve
