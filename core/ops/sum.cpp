// sum and mean.
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "ops/built_in.hpp"
#include "ops/exact.hpp"
#include "ops/host_loops.hpp"
#include "ops/sources.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// As in kernels/specials.cl.
constexpr std::uint64_t saw_nan = 1;
constexpr std::uint64_t saw_infinity = 2;
constexpr std::uint64_t saw_minus_infinity = 4;

// Of integers, or of a float dtype's units.
struct Total {
  ExactSum finite;
  std::uint64_t specials = 0;

  void add_special(const FloatFormat& format, std::uint64_t bits) {
    if (format.magnitude_of(bits) > format.infinity) {
      specials |= saw_nan;
    } else {
      specials |= bits == format.infinity ? saw_infinity : saw_minus_infinity;
    }
  }

  std::uint64_t rounded(DType dtype, std::uint64_t divisor) const {
    const FloatFormat format(is_float(dtype) ? dtype : DType::Float64);
    if (specials == saw_infinity) return format.infinity;
    if (specials == saw_minus_infinity) return format.sign | format.infinity;
    if (specials != 0) return format.nan;
    return finite.to_float(format, is_float(dtype) ? 0 : format.position_of_integers(), divisor);
  }
};

DType sum_dtype(DType dtype) {
  if (is_float(dtype)) return dtype;
  return is_unsigned(dtype) ? DType::UInt64 : DType::Int64;
}

std::uint64_t sum_of(const Total& total, DType dtype) {
  if (is_float(dtype)) return total.rounded(dtype, 1);
  if (const auto bits = total.finite.to_integer(sum_dtype(dtype))) return *bits;
  throw Problem(
      Code::Overflow,
      str::format("The sum of a, about {:.6g}, does not fit {}. Set dtype to float64 for a rounded sum.",
                  std::bit_cast<double>(total.rounded(dtype, 1)), name_of(sum_dtype(dtype))),
      "a");
}

enum class Method { Integers, Halves, Bins, Inexact };

Method method_for(const BuiltInCall& call, const DeviceFacts& device) {
  const DType dtype = call.dtype();
  if (!is_float(dtype)) return Method::Integers;
  // Without fp64 the exact sum is also the quickest.
  if (!call.exact && (dtype != DType::Float64 || device.fp64)) return Method::Inexact;
  return dtype == DType::Float16 ? Method::Halves : Method::Bins;
}

// Of each of a group's two totals in kernels/bins.cl.
std::size_t total_words(DType dtype) { return dtype == DType::Float32 ? 11 : 68; }

KernelPlan plan_sum(const BuiltInCall& call, const DeviceFacts& device) {
  const DType dtype = call.dtype();
  const auto by_reduce = [&](std::vector<std::string_view> files, std::uint64_t partial_bytes) {
    files.emplace_back("reduce.cl");
    return KernelPlan{
        .files = std::move(files), .partial_bytes = partial_bytes, .local_bytes_per_worker = partial_bytes};
  };
  const Method method = method_for(call, device);
  if (method == Method::Integers) {
    KernelPlan plan = by_reduce({"sum_integers.cl"}, 16);
    plan.flip = sign_bit(dtype);
    return plan;
  }
  if (method == Method::Inexact) return by_reduce({"sum_inexact.cl"}, dtype == DType::Float64 ? 8 : 4);
  if (!device.int64) {
    throw invalid("dtype",
                  str::format("An exact {} of {} needs 64-bit integers, which {} lacks. Set dtype to an "
                              "integer type, ask for a sum with exact: false, or use another device.",
                              call.op->name, name_of(dtype), device.name));
  }
  if (method == Method::Halves) {
    KernelPlan plan = by_reduce({"specials.cl", "sum_half.cl"}, 16);
    plan.most_per_group = 1 << 21;  // each adds up to 2^40 to a long
    return plan;
  }
  const std::uint64_t float64_bins = device.type == DeviceType::Cpu ? 128 : 8;
  const std::uint64_t bins = dtype == DType::Float32 ? 16 : float64_bins;
  return {.files = {"specials.cl", "bins.cl", "slices.cl", "sum_exact.cl"},
          .defines = str::format(" -DBINS={} -DTOTAL_WORDS={}", bins, total_words(dtype)),
          .partial_bytes = 4 * (2 * total_words(dtype) + 2),
          .local_bytes_per_worker = bins * 2 * size_of(dtype),
          // Each adds up to 2^39 or 2^42 to a long.
          .most_per_group = dtype == DType::Float32 ? 1U << 21 : 1U << 19,
          .can_merge = true};
}

void add_integer_partials(const Block& partials, DType dtype, Total& total) {
  for (const auto& [low, high] : partials.as<std::array<std::int64_t, 2>>()) {
    total.finite.add(low, 0);
    total.finite.add(high, size_of(dtype) == 8 ? 32 : 16);
  }
}

void add_half_partials(const Block& partials, Total& total) {
  for (const auto& [sum, specials] : partials.as<std::array<std::int64_t, 2>>()) {
    total.finite.add(sum, 1);
    total.specials |= specials;
  }
}

void add_bin_partials(const Block& partials, DType dtype, Total& total) {
  const std::size_t words = total_words(dtype);
  std::vector<std::int64_t> sums(words);
  for (auto rest = partials.as<std::uint32_t>(); !rest.empty(); rest = rest.subspan(2 * words + 2)) {
    for (std::size_t i = 0; i < words; ++i) sums[i] += std::int64_t{rest[i]} - rest[words + i];
    total.specials |= rest[2 * words];
  }
  for (std::size_t i = 0; i < words; ++i) total.finite.add(sums[i], 32 * static_cast<int>(i));
}

Total total_of_partials(const BuiltInCall& call, Method method, std::span<const Partials> pieces) {
  const DType dtype = call.dtype();
  Total total;
  for (const Partials& piece : pieces) {
    if (method == Method::Integers) add_integer_partials(*piece.block, dtype, total);
    if (method == Method::Halves) add_half_partials(*piece.block, total);
    if (method == Method::Bins) add_bin_partials(*piece.block, dtype, total);
  }
  if (method == Method::Integers && !is_unsigned(dtype)) {  // the kernel raised every element
    total.finite.add(-static_cast<std::int64_t>(call.count()), 8 * static_cast<int>(size_of(dtype)) - 1);
  }
  return total;
}

std::uint64_t finish_inexact_sum(DType dtype, std::span<const Partials> pieces) {
  double sum = 0;
  for (const Partials& piece : pieces) {
    if (dtype == DType::Float64) {
      for (const double partial : piece.block->as<double>()) sum += partial;
    } else {
      for (const float partial : piece.block->as<float>()) sum += partial;
    }
  }
  if (std::isnan(sum)) return FloatFormat(dtype).nan;
  if (dtype == DType::Float16) return to_half(sum).bits;
  if (dtype == DType::Float32) return std::bit_cast<std::uint32_t>(static_cast<float>(sum));
  return std::bit_cast<std::uint64_t>(sum);
}

std::uint64_t finish_sum(const BuiltInCall& call, const DeviceFacts& device,
                         std::span<const Partials> pieces) {
  const Method method = method_for(call, device);
  if (method == Method::Inexact) return finish_inexact_sum(call.dtype(), pieces);
  return sum_of(total_of_partials(call, method, pieces), call.dtype());
}

std::uint64_t finish_mean(const BuiltInCall& call, const DeviceFacts& device,
                          std::span<const Partials> pieces) {
  return total_of_partials(call, method_for(call, device), pieces).rounded(call.dtype(), call.count());
}

Total reference_total(const Array& array) {
  Total total;
  visit_dtype(array.dtype, [&]<class T>(T) {
    std::uint32_t additions = 0;
    for (const T value : array.block->as<T>()) {
      if constexpr (is_float_type<T>) {
        const FloatFormat format(array.dtype);
        std::uint64_t bits = 0;
        std::memcpy(&bits, &value, sizeof value);
        if (!format.is_finite(bits)) total.add_special(format, bits);
        total.finite.add(format.mantissa_of(bits), format.position_of(bits));
      } else {
        total.finite.add(static_cast<std::int64_t>(value), 0);
        if (std::cmp_greater(+value, std::numeric_limits<std::int64_t>::max())) total.finite.add(1, 64);
      }
      if (++additions % (1 << 28) == 0) total.finite.carry();
    }
  });
  return total;
}

KernelShape sum_gpu_shape(DType dtype) {
  if (dtype == DType::Float32) return {.local = 128, .loads_per_step = 12, .groups_per_unit = 4};
  if (dtype == DType::Float64) return {.local = 128, .loads_per_step = 4, .groups_per_unit = 16};
  return {.local = 256, .loads_per_step = 4, .groups_per_unit = 16};
}

}  // namespace

const BuiltIn sum_op{
    .name = "sum",
    .takes_empty = true,
    .result_dtype = sum_dtype,
    .plan = plan_sum,
    .gpu_shape = sum_gpu_shape,
    .finish = finish_sum,
    .reference =
        [](const HostCall& call) {
          call.set_result(sum_of(reference_total(call.operands[0]), call.dtype()));
        },
    .host_loop = sum_on_host,
};

const BuiltIn mean_op{
    .name = "mean",
    .result_dtype = [](DType dtype) { return is_float(dtype) ? dtype : DType::Float64; },
    .plan = plan_sum,
    .gpu_shape = sum_gpu_shape,
    .finish = finish_mean,
    .reference =
        [](const HostCall& call) {
          const Array& a = call.operands[0];
          call.set_result(reference_total(a).rounded(a.dtype, a.count()));
        },
    .host_loop = sum_on_host,
};

}  // namespace clserve
