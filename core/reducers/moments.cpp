#include "reducers/moments.hpp"

#include "model/numbers/element.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t saw_nan = 1;
constexpr std::uint64_t saw_infinity = 2;
constexpr std::uint64_t saw_minus_infinity = 4;

struct Statistic {
  explicit Statistic(const Reducer* reducer)
      : is_variance(reducer == &var_reducer || reducer == &std_reducer),
        is_mean(reducer == &mean_reducer),
        is_root(reducer == &std_reducer || reducer == &norm_reducer),
        squares(is_variance || is_root),
        products(squares || reducer == &dot_reducer),
        sums(is_variance || !products) {}

  bool is_variance, is_mean, is_root, squares, products, sums;
};

// A finite element is its magnitude times 2^position units.
struct Parts {
  Parts(DType dtype, std::uint64_t bits)
      : negative(!is_unsigned(dtype) && bits >> (8 * size_of(dtype) - 1) != 0) {
    if (is_float(dtype)) {
      const FloatFormat format(dtype);
      magnitude = format.mantissa_of(format.magnitude_of(bits));
      position = format.position_of(bits);
    } else {
      magnitude = negative ? 0 - sign_extended(dtype, bits) : bits;
    }
  }

  bool negative;
  std::uint64_t magnitude = 0;
  int position = 0;
};

Problem overflow(const Reduction& reduction, const std::string& about) {
  const bool is_dot = reduction.reducer == &dot_reducer;
  return {Code::Overflow,
          str::format(
              "{} does not fit {}. Set dtype to float64 for a rounded sum, or in an expression write {}.",
              about, name_of(reduction.result_dtype()), is_dot ? "dot(float64(x), y)" : "sum(float64(x))"),
          "a"};
}

// Of kernels/math/long_number.cl: for up to 2^44 terms, times their count, above ROOM_BELOW.
std::uint64_t limbs_for(DType dtype, bool products) {
  const FloatFormat format(dtype);
  const std::uint64_t bits =
      8 * size_of(dtype) + (is_float(dtype) ? format.infinity >> format.mantissa_bits : 0);
  return (bits + 44) * (products ? 2 : 1) / 32 + 9 + 4;
}

constexpr Reducer moments_reducer(std::string_view name, DType (*result_dtype)(const Reduction&)) {
  return {.name = name,
          .result_dtype = result_dtype,
          .start = [](const Reduction& reduction, const DeviceFacts&) -> std::unique_ptr<Accumulator> {
            return std::make_unique<Moments>(reduction);
          },
          .slice_kernel = moments_kernel};
}

}  // namespace

DType sum_dtype(const Reduction& sum) {
  if (is_float(sum.dtype)) return sum.dtype;
  return is_unsigned(sum.dtype) && !sum.of_conditions ? DType::UInt64 : DType::Int64;
}

DType mean_dtype(const Reduction& mean) { return is_float(mean.dtype) ? mean.dtype : DType::Float64; }

std::optional<SliceKernel> moments_kernel(const Reduction& reduction, const DeviceFacts& device, bool sure) {
  if (!device.int64) return std::nullopt;
  const Statistic statistic(reduction.reducer);
  const DType result = reduction.result_dtype();
  SliceKernel kernel{
      .defines = str::format(" -DSUMS={:d} -DPRODUCTS={:d} -DSQUARES={:d} -DSKIPS_NANS={:d}", statistic.sums,
                             statistic.products, statistic.squares, reduction.skips_nans),
      .flags = (statistic.is_mean || statistic.is_root ? 1U : 0U) | (is_signed(result) ? 2U : 0U),
      .setting = static_cast<std::uint64_t>(reduction.ddof)};
  if (!sure && reduction.dtype == DType::Float32 && device.fp64 && device.float32_denormals &&
      !device.embedded) {
    kernel.files = {"reducers/moments.cl", "reducers/moments_bounded.cl", "reducers/small_state.cl"};
    kernel.state_bytes = 8 * ((statistic.is_variance ? 5 : 3) + reduction.skips_nans);
    kernel.cost = 16;
    kernel.finish_cost = 100;
    return kernel;
  }
  const std::uint64_t limbs = limbs_for(reduction.dtype, statistic.products);
  const std::uint64_t totals = statistic.is_variance ? 2 : 1;
  kernel.files = {"reducers/moments.cl", "reducers/specials.cl", "math/long_number.cl",
                  "reducers/moments_exact.cl"};
  kernel.defines += str::format(" -DLIMBS={} -DRESULT_BITS={}", limbs, 8 * size_of(result));
  kernel.state_bytes = 16 + totals * 8 * (1 + limbs);
  kernel.bytes_per_shared_slice = 4 * (2 * limbs * totals + 5);
  kernel.cost = 200;
  kernel.finish_cost = 8000;
  kernel.failure = overflow(reduction, "The sum of a slice");
  return kernel;
}

void Moments::add_elements(Elements elements, Elements factors) {
  const Statistic statistic(reduction_.reducer);
  const DType dtype = reduction_.dtype;
  const FloatFormat format(dtype);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (is_float(dtype) && !(format.is_finite(elements[i]) && format.is_finite(factors[i]))) {
      const double special =
          real_of(dtype, elements[i]) * (statistic.products ? real_of(dtype, factors[i]) : 1);
      if (std::isnan(special) && reduction_.skips_nans) continue;
      specials_ |= std::isnan(special) ? saw_nan : special > 0 ? saw_infinity : saw_minus_infinity;
    } else {
      const Parts x(dtype, elements[i]);
      const Parts y(dtype, factors[i]);
      if (statistic.sums) sum_.add_product(x.magnitude, 1, x.position, x.negative);
      if (statistic.products)
        products_.add_product(x.magnitude, y.magnitude, x.position + y.position, x.negative != y.negative);
    }
    ++count_;
  }
}

std::uint64_t Moments::finish(std::uint64_t /*which*/) {
  const Statistic statistic(reduction_.reducer);
  const FloatFormat format(mean_dtype(reduction_));
  if (specials_ == saw_infinity && !statistic.is_variance) return format.infinity;
  if (specials_ == saw_minus_infinity) return format.sign | format.infinity;
  if (specials_ != 0 || (count_ == 0 && (statistic.is_mean || statistic.is_variance))) return format.nan;
  const int exponent =
      is_float(reduction_.dtype) ? -format.position_of_integers() * (statistic.products ? 2 : 1) : 0;
  if (statistic.is_variance) return finish_variance(format, exponent);
  const Integer total = (statistic.products ? products_ : sum_).total();
  if (statistic.is_root) return total.root_to_float(format, exponent, 1);
  const DType result = reduction_.result_dtype();
  if (is_float(result)) return total.to_float(format, exponent, statistic.is_mean ? count_ : 1);
  if (const auto bits = total.to_bits(result)) return *bits;
  throw overflow(reduction_, str::format("The sum, about {:.6g},", total.to_double()));
}

// With no degree of freedom left, NumPy's var divides by 0, and its nanvar gives NaN.
std::uint64_t Moments::finish_variance(const FloatFormat& format, int exponent) const {
  const Integer sum = sum_.total();
  const Integer spread = products_.total() * count_ - sum * sum;
  const Integer divisor = (Integer(count_) - reduction_.ddof) * count_;
  if (divisor <= 0) return spread == 0 || reduction_.skips_nans ? format.nan : format.infinity;
  return reduction_.reducer == &std_reducer ? spread.root_to_float(format, exponent, divisor)
                                            : spread.to_float(format, exponent, divisor);
}

const Reducer var_reducer = moments_reducer("var", mean_dtype);
const Reducer std_reducer = moments_reducer("std", mean_dtype);
const Reducer norm_reducer = moments_reducer("norm", mean_dtype);
const Reducer dot_reducer = moments_reducer("dot", sum_dtype);

}  // namespace clserve
