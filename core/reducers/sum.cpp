// sum and mean.
#include <bit>

#include "model/element.hpp"
#include "model/problem.hpp"
#include "reducers/exact_sum.hpp"
#include "reducers/reducer.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// As in kernels/reducers/specials.cl.
constexpr std::uint64_t saw_nan = 1;
constexpr std::uint64_t saw_infinity = 2;
constexpr std::uint64_t saw_minus_infinity = 4;

DType sum_dtype(const Reduction& sum) {
  if (is_float(sum.dtype)) return sum.dtype;
  return is_unsigned(sum.dtype) && !sum.of_conditions ? DType::UInt64 : DType::Int64;
}

DType mean_dtype(const Reduction& mean) { return is_float(mean.dtype) ? mean.dtype : DType::Float64; }

enum class Method { Integers, Halves, Bins, Inexact };

Method method_for(const Reduction& sum, const DeviceFacts& device) {
  const DType dtype = sum.dtype;
  if (!is_float(dtype)) return Method::Integers;
  // Without fp64 the exact sum is also the quickest.
  if (!sum.exact && (dtype != DType::Float64 || device.fp64)) return Method::Inexact;
  return dtype == DType::Float16 ? Method::Halves : Method::Bins;
}

// Of each of a group's two totals in kernels/reducers/bins.cl.
std::size_t total_words(DType dtype) { return dtype == DType::Float32 ? 11 : 68; }

ReducerKernel sum_kernel(const Reduction& sum, const DeviceFacts& device) {
  const DType dtype = sum.dtype;
  const auto by_reduce = [&](std::vector<std::string_view> files, std::uint64_t partial_bytes) {
    files.emplace_back("skeletons/reduce.cl");
    return ReducerKernel{
        .files = std::move(files), .partial_bytes = partial_bytes, .local_bytes_per_worker = partial_bytes};
  };
  const Method method = method_for(sum, device);
  if (method == Method::Integers) {
    ReducerKernel kernel = by_reduce({"reducers/sum_integers.cl"}, 16);
    kernel.flip = sign_bit(dtype);
    return kernel;
  }
  if (method == Method::Inexact)
    return by_reduce({"reducers/sum_inexact.cl"}, dtype == DType::Float64 ? 8 : 4);
  if (!device.int64) {
    throw invalid("dtype",
                  str::format("An exact {} of {} needs 64-bit integers, which {} lacks. Set dtype to an "
                              "integer type, ask for a sum with exact: false, or use another device.",
                              sum.reducer->name, name_of(dtype), device.name));
  }
  if (method == Method::Halves) {
    ReducerKernel kernel = by_reduce({"reducers/specials.cl", "reducers/sum_half.cl"}, 16);
    kernel.most_per_group = 1 << 21;  // each adds up to 2^40 to a long
    return kernel;
  }
  const std::uint64_t float64_bins = device.type == DeviceType::Cpu ? 128 : 8;
  const std::uint64_t bins = dtype == DType::Float32 ? 16 : float64_bins;
  return {
      .files = {"reducers/specials.cl", "reducers/bins.cl", "reducers/slices.cl", "reducers/sum_exact.cl"},
      .defines = str::format(" -DBINS={} -DTOTAL_WORDS={}", bins, total_words(dtype)),
      .partial_bytes = 4 * (2 * total_words(dtype) + 2),
      .local_bytes_per_worker = bins * 2 * size_of(dtype),
      // Each adds up to 2^39 or 2^42 to a long.
      .most_per_group = dtype == DType::Float32 ? 1U << 21 : 1U << 19,
      .can_merge = true};
}

class ExactTotal final : public Accumulator {
 public:
  ExactTotal(const Reduction& reduction, Method method)
      : reduction_(reduction), dtype_(reduction.dtype), method_(method) {}

  void add_partials(const Block& partials, std::uint64_t count) override {
    count_ += count;
    if (method_ == Method::Bins) return add_bins(partials);
    for (const auto& [first, second] : partials.as<std::array<std::int64_t, 2>>()) {
      if (method_ == Method::Halves) {
        finite_.add(first, 1);
        specials_ |= second;
      } else {
        finite_.add(first, 0);
        finite_.add(second, size_of(dtype_) == 8 ? 32 : 16);
      }
    }
    // The kernel raised every element.
    if (is_signed(dtype_))
      finite_.add(-static_cast<std::int64_t>(count), 8 * static_cast<int>(size_of(dtype_)) - 1);
  }

  void add_elements(std::span<const std::uint64_t> elements) override {
    count_ += elements.size();
    const FloatFormat format(result_format());
    for (const std::uint64_t bits : elements) {
      if (!is_float(dtype_)) {
        finite_.add(static_cast<std::int64_t>(sign_extended(dtype_, bits)), 0);
        if (dtype_ == DType::UInt64 && bits >> 63 != 0) finite_.add(1, 64);
      } else if (format.is_finite(bits)) {
        finite_.add(format.mantissa_of(bits), format.position_of(bits));
      } else if (format.magnitude_of(bits) > format.infinity) {
        specials_ |= saw_nan;
      } else {
        specials_ |= bits == format.infinity ? saw_infinity : saw_minus_infinity;
      }
    }
  }

  std::uint64_t finish() const override {
    const FloatFormat format(result_format());
    if (specials_ == saw_infinity) return format.infinity;
    if (specials_ == saw_minus_infinity) return format.sign | format.infinity;
    if (specials_ != 0) return format.nan;
    const Integer total = finite_.total();
    const DType result = reduction_.result_dtype();
    if (is_float(result)) {
      return total.to_float(format, is_float(dtype_) ? -format.position_of_integers() : 0,
                            reduction_.reducer == &mean_reducer ? count_ : 1);
    }
    if (const auto bits = total.to_bits(result)) return *bits;
    throw Problem(Code::Overflow,
                  str::format("The sum, about {:.6g}, does not fit {}. Set dtype to float64 for a rounded "
                              "sum, or in an expression write sum(float64(x)).",
                              total.to_double(), name_of(result)),
                  "a");
  }

 private:
  DType result_format() const { return mean_dtype(reduction_); }

  void add_bins(const Block& partials) {
    const std::size_t words = total_words(dtype_);
    std::vector<std::int64_t> sums(words);
    for (auto rest = partials.as<std::uint32_t>(); !rest.empty(); rest = rest.subspan(2 * words + 2)) {
      for (std::size_t i = 0; i < words; ++i) sums[i] += std::int64_t{rest[i]} - rest[words + i];
      specials_ |= rest[2 * words];
    }
    for (std::size_t i = 0; i < words; ++i) finite_.add(sums[i], 32 * static_cast<int>(i));
  }

  const Reduction reduction_;
  const DType dtype_;
  const Method method_;
  ExactSum finite_;  // of integers, or of a float dtype's units
  std::uint64_t specials_ = 0;
  std::uint64_t count_ = 0;
};

class RoundedTotal final : public Accumulator {
 public:
  explicit RoundedTotal(DType dtype) : dtype_(dtype) {}

  void add_partials(const Block& partials, std::uint64_t /*count*/) override {
    const DType added = dtype_ == DType::Float64 ? dtype_ : DType::Float32;
    for (std::uint64_t i = 0; i < partials.size() / size_of(added); ++i)
      sum_ += real_of(added, read_element(added, partials.data(), i));
  }
  void add_elements(std::span<const std::uint64_t> elements) override {
    for (const std::uint64_t bits : elements) sum_ += real_of(dtype_, bits);
  }
  std::uint64_t finish() const override { return bits_of(dtype_, sum_); }

 private:
  const DType dtype_;
  double sum_ = 0;
};

std::unique_ptr<Accumulator> start_sum(const Reduction& sum, const DeviceFacts& device) {
  const Method method = method_for(sum, device);
  if (method == Method::Inexact) return std::make_unique<RoundedTotal>(sum.dtype);
  return std::make_unique<ExactTotal>(sum, method);
}

Tiling sum_gpu_tiling(DType dtype) {
  if (dtype == DType::Float32) return {.local = 128, .loads_per_step = 12, .groups_per_unit = 4};
  if (dtype == DType::Float64) return {.local = 128, .loads_per_step = 4, .groups_per_unit = 16};
  return {.local = 256, .loads_per_step = 4, .groups_per_unit = 16};
}

}  // namespace

const Reducer sum_reducer{"sum", "sum", true, sum_dtype, sum_kernel, sum_gpu_tiling, start_sum};
const Reducer mean_reducer{"mean", "sum", false, mean_dtype, sum_kernel, sum_gpu_tiling, start_sum};

}  // namespace clserve
