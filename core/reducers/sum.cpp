// sum and mean, with their kernels for whole arrays.
#include <bit>

#include "model/numbers/element.hpp"
#include "model/problem.hpp"
#include "reducers/moments.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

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
    ReducerKernel kernel =
        by_reduce({"reducers/specials.cl", "reducers/find_specials.cl", "reducers/sum_half.cl"}, 16);
    kernel.most_per_group = 1 << 21;  // each adds up to 2^40 to a long
    return kernel;
  }
  const std::uint64_t float64_bins = device.type == DeviceType::Cpu ? 128 : 8;
  const std::uint64_t bins = dtype == DType::Float32 ? 16 : float64_bins;
  return {.files = {"reducers/specials.cl", "reducers/find_specials.cl", "reducers/bins.cl",
                    "reducers/slices.cl", "reducers/sum_exact.cl"},
          .defines = str::format(" -DBINS={} -DTOTAL_WORDS={}", bins, total_words(dtype)),
          .partial_bytes = 4 * (2 * total_words(dtype) + 2),
          .local_bytes_per_worker = bins * 2 * size_of(dtype),
          // Each adds up to 2^39 or 2^42 to a long.
          .most_per_group = dtype == DType::Float32 ? 1U << 21 : 1U << 19,
          .can_merge = true};
}

class ExactTotal final : public Moments {
 public:
  ExactTotal(const Reduction& reduction, Method method)
      : Moments(reduction), dtype_(reduction.dtype), method_(method) {}

  void add_partials(const Block& partials, std::uint64_t count) override {
    count_ += count;
    if (method_ == Method::Bins) return add_bins(partials);
    for (const auto& [first, second] : partials.as<std::array<std::int64_t, 2>>()) {
      if (method_ == Method::Halves) {
        sum_.add(first, 1);
        specials_ |= second;
      } else {
        sum_.add(first, 0);
        sum_.add(second, size_of(dtype_) == 8 ? 32 : 16);
      }
    }
    // The kernel flipped each sign bit, which adds 2^(bits - 1) to the element.
    if (is_signed(dtype_))
      sum_.add(-static_cast<std::int64_t>(count), 8 * static_cast<int>(size_of(dtype_)) - 1);
  }

 private:
  void add_bins(const Block& partials) {
    const std::size_t words = total_words(dtype_);
    std::vector<std::int64_t> sums(words);
    for (auto rest = partials.as<std::uint32_t>(); !rest.empty(); rest = rest.subspan(2 * words + 2)) {
      for (std::size_t i = 0; i < words; ++i) sums[i] += std::int64_t{rest[i]} - rest[words + i];
      specials_ |= rest[2 * words];
    }
    for (std::size_t i = 0; i < words; ++i) sum_.add(sums[i], 32 * static_cast<int>(i));
  }

  const DType dtype_;
  const Method method_;
};

class RoundedTotal final : public Accumulator {
 public:
  explicit RoundedTotal(DType dtype) : dtype_(dtype) {}

  void add_partials(const Block& partials, std::uint64_t /*count*/) override {
    const DType added = dtype_ == DType::Float64 ? dtype_ : DType::Float32;
    for (std::uint64_t i = 0; i < partials.size() / size_of(added); ++i)
      sum_ += real_of(added, read_element(added, partials.data(), i));
  }
  void add_elements(Elements elements, Elements /*factors*/) override {
    for (const std::uint64_t bits : elements) sum_ += real_of(dtype_, bits);
  }
  std::uint64_t finish(std::uint64_t /*which*/) override { return bits_of(dtype_, sum_); }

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

constexpr Reducer adding_reducer(std::string_view name, bool takes_empty,
                                 DType (*result_dtype)(const Reduction&)) {
  return {.name = name,
          .takes_empty = takes_empty,
          .result_dtype = result_dtype,
          .start = start_sum,
          .slice_kernel = moments_kernel,
          .kernel = sum_kernel,
          .kernel_of = "sum",
          .gpu_tiling = sum_gpu_tiling};
}

}  // namespace

const Reducer sum_reducer = adding_reducer("sum", true, sum_dtype);
const Reducer mean_reducer = adding_reducer("mean", false, mean_dtype);

}  // namespace clserve
