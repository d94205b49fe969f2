#include "measure/sample.hpp"

#include <algorithm>
#include <cmath>

#include "lower/interpreter.hpp"
#include "model/numbers/float_format.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// Knuth's linear congruential generator, of which only the high bits are good.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed * 0x9e3779b97f4a7c15) {}

  std::uint64_t bits(int count) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return state_ >> (64 - count);
  }

 private:
  std::uint64_t state_;
};

template <class T, class Number>
T element_from(Number number) {
  if constexpr (std::is_same_v<T, Half>) {
    return to_half(static_cast<double>(number));
  } else {
    return static_cast<T>(number);
  }
}

// Ordinary magnitudes are whole numbers in the top half of this many bits.
int magnitude_bits(DType dtype) {
  if (is_float(dtype)) return FloatFormat(dtype).mantissa_bits + 1;
  return std::min(8 * static_cast<int>(size_of(dtype)) - 2, 20);
}

// Each sign leads the running sum back towards zero.
template <class T>
void fill_balanced(std::span<T> values, int bits, Random random) {
  std::int64_t sum = 0;
  for (T& element : values) {
    auto value = static_cast<std::int64_t>(random.bits(bits) | std::uint64_t{1} << (bits - 1));
    if constexpr (!std::is_unsigned_v<T>) {
      const std::int64_t flip = ~(sum >> 63);  // a branch here could not be predicted
      value = (value ^ flip) - flip;
      sum += value;
    }
    element = element_from<T>(value);
  }
}

double highest_value(DType dtype, bool wide) {
  if (!wide) return std::ldexp(1, magnitude_bits(dtype));
  if (is_float(dtype)) return dtype == DType::Float16 ? 0x1p14 : 0x1p100;
  return std::ldexp(1, std::min(8 * static_cast<int>(size_of(dtype)) - 2, 40));
}

// Pairs of places: for the highest value, and for the lowest.
std::vector<std::array<std::uint64_t, 2>> places_of_extremes(const SampleLayout& layout, Random random) {
  const std::uint64_t last = layout.count - 1;
  const auto anywhere = [&] { return random.bits(48) % layout.count; };
  switch (layout.extremes) {
    case SampleLayout::Extremes::FirstAndLast: return {{0, last}};
    case SampleLayout::Extremes::LastAndFirst: return {{last, 0}};
    case SampleLayout::Extremes::Inside: return {{anywhere(), anywhere()}};
    case SampleLayout::Extremes::InsideTwice: break;
  }
  return {{anywhere(), anywhere()}, {anywhere(), anywhere()}};
}

}  // namespace

BlockPtr test_values(DType dtype, const SampleLayout& layout, std::uint64_t seed, Budget& budget) {
  const auto block = Block::create(budget, bytes_of(dtype, {layout.count}));
  block->prefault(0, block->size());
  visit_dtype(dtype, [&]<class T>(T) {
    const std::span<T> values = block->as<T>();
    fill_balanced(values, magnitude_bits(dtype), Random(seed));
    const double highest = highest_value(dtype, layout.wide);
    for (const auto& [high, low] : places_of_extremes(layout, Random(~seed))) {
      values[high] = element_from<T>(highest);
      values[low] = element_from<T>(is_unsigned(dtype) ? 1 : -highest);
    }
  });
  return block;
}

Sample::Sample(const TimedOp& op, DType dtype, const SampleLayout& layout, Session& session)
    : call{.op = &op} {
  for (std::size_t index = 0; index < op.arity(); ++index) {
    session.check_cancelled();
    const std::uint64_t seed = layout.count * 8 + static_cast<std::uint64_t>(layout.extremes) * 2 + index;
    call.operands.push_back({index == 0 ? "a" : "b",
                             dtype,
                             {layout.count},
                             test_values(dtype, layout, seed, session.budget()),
                             true});
  }
  expected = run_on_host(call.pass(session.device()), session.budget(), [&] { session.check_cancelled(); });
}

void Sample::check(const Array& result) const {
  if (result.block->bytes() != expected->bytes())
    throw wrong_result(call.op->name, call.dtype(), call.count());
}

Problem wrong_result(std::string_view op, DType dtype, std::uint64_t count) {
  return {Code::Internal,
          str::format("The device's {} of {} {} elements differs from the host's. This is a fault of the "
                      "driver or of clserve: please report it, with what `clserve doctor` prints.",
                      op, count, name_of(dtype))};
}

}  // namespace clserve
