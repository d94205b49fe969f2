// Built with -O3.
#include "ops/host_loops.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "model/numbers/element.hpp"
#include "ops/statistics.hpp"
#include "system/clock.hpp"

namespace clserve {
namespace {

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] void run_with_avx2(Loop loop) {
  loop();
}
#endif

template <class Loop>
void run_vectorised(Loop loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return run_with_avx2(loop);
#endif
  loop();
}

// Conversions of float16 without branches, which would keep a loop from being vectorised.
std::uint32_t choose(bool condition, std::uint32_t yes, std::uint32_t no) {
  return no ^ ((yes ^ no) & (0 - static_cast<std::uint32_t>(condition)));
}

float widened(Half value) {
  const std::uint32_t magnitude = value.bits & 0x7fffU;
  const std::uint32_t normal = (magnitude << 13) + choose(magnitude >= 0x7c00, 224 << 23, 112 << 23);
  const auto denormal =
      std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
  return std::bit_cast<float>(choose(magnitude < 0x400, denormal, normal) | (value.bits & 0x8000U) << 16);
}

Half narrowed(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7fffffff;
  const std::uint32_t normal = std::min((magnitude - (112 << 23) + 0xfff + (bits >> 13 & 1)) >> 13, 0x7c00U);
  const std::uint32_t denormal = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7ff;
  const std::uint32_t number = choose(magnitude < 113 << 23, denormal, normal) | (bits >> 16 & 0x8000);
  return {static_cast<std::uint16_t>(choose(magnitude > 0x7f800000, 0x7e00, number))};
}

template <class T>
T widened(T value) {
  return value;
}

template <class T>
T plus(T left, T right) {
  return static_cast<T>(left + right);
}
Half plus(Half left, Half right) { return narrowed(widened(left) + widened(right)); }

template <class T>
void add_loop(std::span<const T> a, std::span<const T> b, T* __restrict c) {
  if (b.size() == a.size()) {
    for (std::size_t i = 0; i < a.size(); ++i) c[i] = plus(a[i], b[i]);
  } else {
    const T number = b.front();
    for (std::size_t i = 0; i < a.size(); ++i) c[i] = plus(a[i], number);
  }
}

template <class T>
std::uint64_t sum_loop(std::span<const T> a) {
  if constexpr (std::is_integral_v<T>) {
    std::uint64_t total = 0;
    for (const T value : a) total += static_cast<std::uint64_t>(value);
    return total;
  } else {
    // The compiler may not reorder a float sum, so the lanes are spelled out.
    constexpr std::size_t width = 32;
    std::array<decltype(widened(T{})), width> lanes{};
    std::size_t i = 0;
    for (; i + width <= a.size(); i += width) {
#pragma GCC unroll 1
      for (std::size_t lane = 0; lane < width; ++lane) lanes[lane] += widened(a[i + lane]);
    }
    for (; i < a.size(); ++i) lanes[0] += widened(a[i]);
    const auto total = std::accumulate(lanes.begin() + 1, lanes.end(), lanes[0]);
    if constexpr (std::is_same_v<T, Half>) return narrowed(total).bits;
    return std::bit_cast<std::conditional_t<sizeof total == 8, std::uint64_t, std::uint32_t>>(total);
  }
}

// Finds the block with the lowest rank, and only then the element.
template <class Bits, class Rank>
std::uint64_t search_loop(std::span<const Bits> a, bool with_index, Rank rank) {
  constexpr std::size_t block = 2048 / sizeof(Bits);
  Bits best = std::numeric_limits<Bits>::max();
  std::size_t where = 0;
  for (std::size_t first = 0; first < a.size(); first += block) {
    Bits lowest = std::numeric_limits<Bits>::max();
    for (const Bits bits : a.subspan(first, std::min(block, a.size() - first)))
      lowest = std::min(lowest, rank(bits));
    if (lowest < best) {
      best = lowest;
      where = first;
    }
  }
  while (rank(a[where]) != best) ++where;
  return with_index ? where : a[where];
}

void set_result(const HostCall& call, std::uint64_t bits) {
  std::memcpy(call.result->data(), &bits, call.result->size());
}

void add_on_host(const HostCall& call) {
  visit_dtype(is_float(call.dtype()) ? call.dtype() : bits_dtype(call.dtype()), [&]<class T>(T) {
    if constexpr (is_float_type<T> || std::is_unsigned_v<T>) {
      run_vectorised([&] {
        add_loop(call.operands[0].block->as<T>(), call.operands[1].block->as<T>(),
                 call.result->as<T>().data());
      });
    }
  });
}

void sum_on_host(const HostCall& call) {
  visit_dtype(call.dtype(), [&]<class T>(T) {
    run_vectorised([&] { set_result(call, sum_loop(call.operands[0].block->as<T>())); });
  });
}

void search_on_host(const HostCall& call, bool largest, bool with_index) {
  const DType dtype = call.dtype();
  visit_dtype(bits_dtype(dtype), [&]<class Bits>(Bits) {
    if constexpr (std::is_unsigned_v<Bits>) {
      using Signed = std::make_signed_t<Bits>;
      constexpr auto sign = static_cast<Bits>(std::numeric_limits<Signed>::min());
      const auto flip = static_cast<Bits>((is_unsigned(dtype) ? 0 : sign) ^ (largest ? ~Bits{} : 0));
      const auto search = [&](auto rank) {
        run_vectorised(
            [&] { set_result(call, search_loop(call.operands[0].block->as<Bits>(), with_index, rank)); });
      };
      if (!is_float(dtype)) return search([=](Bits bits) { return static_cast<Bits>(bits ^ flip); });
      const auto nans = static_cast<Bits>(FloatFormat(dtype).mantissa_mask);
      search([=](Bits bits) {
        const auto negative = static_cast<Bits>(static_cast<Signed>(bits) >> (8 * sizeof bits - 1));
        return static_cast<Bits>((bits ^ (negative & (sign - 1)) ^ flip) + nans);
      });
    }
  });
}

}  // namespace

HostCall::HostCall(const Reducer* reducer, const std::vector<Operand>& arrays, Budget& budget) {
  for (const Operand& array : arrays) operands.push_back(materialize(array, budget));
  if (operands.front().shape.empty()) std::ranges::reverse(operands);
  result = Block::create(
      budget, reducer ? size_of(reducer->result_dtype({reducer, dtype()})) : operands.front().block->size());
  result->prefault(0, result->size());
}

bool has_host_loop(const Function& function) {
  return !function.reducer || (function.reducer->kernel && function.of.empty() && !function.skips_nans);
}

void run_host_loop(const Reducer* reducer, const HostCall& call) {
  if (!reducer) return add_on_host(call);
  if (reducer->kernel_of == "sum") return sum_on_host(call);
  search_on_host(call, reducer->name.ends_with("max"), reducer->name.starts_with("arg"));
}

double time_host_loop(const Reducer* reducer, const HostCall& host) {
  // A short loop is timed in batches, since reading the clock would take longer.
  const std::uint64_t batch =
      std::clamp<std::uint64_t>(65536 / (host.operands.front().block->size() + 1), 1, 64);
  run_host_loop(reducer, host);
  std::vector<double> times;
  const Time enough = after(Seconds(0.2));
  while (times.empty() || (times.size() < 7 && Clock::now() < enough)) {
    const Time start = Clock::now();
    for (std::uint64_t i = 0; i < batch; ++i) run_host_loop(reducer, host);
    times.push_back(microseconds(Clock::now() - start) / static_cast<double>(batch));
  }
  return median(times);
}

}  // namespace clserve
