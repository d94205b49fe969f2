#include "reducers/quantiles.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "model/numbers/integer.hpp"
#include "reducers/moments.hpp"
#include "reducers/ranks.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

class Ranker final : public Accumulator {
 public:
  explicit Ranker(const Reduction& reduction) : dtype_(reduction.dtype), quantiles_(reduction) {}

  void add_elements(Elements elements, Elements /*factors*/) override {
    length_ += elements.size();
    for (const std::uint64_t bits : elements) {
      if (!std::isnan(nearest_double(dtype_, bits))) ranks_.push_back(rank_of(dtype_, bits));
    }
  }

  std::uint64_t finish(std::uint64_t which) override {
    const std::uint64_t count = ranks_.size();
    if (quantiles_.are_nan(count, length_)) return quantiles_.nan();
    const std::uint64_t place = quantiles_.place(which, count);
    return quantiles_.value(which, count, rank_at(place), rank_at(std::min(place + 1, count - 1)));
  }

 private:
  // The rank at this place in sorted order. A whole sort would keep a cancelled job waiting.
  std::uint64_t rank_at(std::size_t place) {
    if (const auto [own, is_new] = settled_.insert(place); is_new) {
      const auto at = [&](std::size_t index) { return ranks_.begin() + static_cast<std::ptrdiff_t>(index); };
      std::nth_element(own == settled_.begin() ? ranks_.begin() : at(*std::prev(own) + 1), at(place),
                       std::next(own) == settled_.end() ? ranks_.end() : at(*std::next(own)));
    }
    return ranks_[place];
  }

  const DType dtype_;
  const Quantiles quantiles_;
  std::vector<std::uint64_t> ranks_;
  std::set<std::size_t> settled_;  // places that have their rank, and part the others
  std::uint64_t length_ = 0;
};

// A finite value as a mantissa, and the power of two that it is multiplied by.
std::pair<Integer, int> exactly(DType dtype, std::uint64_t bits) {
  if (is_unsigned(dtype)) return {bits, 0};
  if (is_signed(dtype)) return {static_cast<std::int64_t>(sign_extended(dtype, bits)), 0};
  const FloatFormat format(dtype);
  return {format.mantissa_of(bits), format.position_of(bits) - format.position_of_integers()};
}

}  // namespace

Quantiles::Quantiles(const Reduction& reduction)
    : dtype_(reduction.dtype), result_(reduction.result_dtype()), skips_nans_(reduction.skips_nans) {
  if (reduction.parameters.empty()) fractions_ = {0.5};
  for (const Array& q : reduction.parameters) {
    for (std::uint64_t i = 0; i < reduction.results; ++i) {
      const double fraction = real_at(q, i);
      if (!(fraction >= 0 && fraction <= 1)) {
        throw invalid("q",
                      str::format("q must lie from 0 to 1, but has {}. For the 95th percentile, write 0.95.",
                                  fraction));
      }
      fractions_.push_back(fraction);
    }
  }
}

// The product is rounded to a double, as NumPy's is, so that 0.1 of eleven elements is just the second.
std::uint64_t Quantiles::place(std::size_t which, std::uint64_t count) const {
  return static_cast<std::uint64_t>(static_cast<double>(count - 1) * fractions_[which]);
}

double Quantiles::weight(std::size_t which, std::uint64_t count) const {
  return std::fmod(static_cast<double>(count - 1) * fractions_[which], 1);
}

std::uint64_t Quantiles::value(std::size_t which, std::uint64_t count, std::uint64_t rank,
                               std::uint64_t next_rank) const {
  const std::uint64_t low = element_ranked(dtype_, rank);
  const std::uint64_t high = element_ranked(dtype_, next_rank);
  const double share = weight(which, count);
  if (!is_float(result_)) return low;
  const double from = nearest_double(dtype_, low);
  const double to = nearest_double(dtype_, high);
  if (share == 0 || low == high) return bits_of(result_, from);
  if (!std::isfinite(from) || !std::isfinite(to)) return bits_of(result_, from + to);
  // Rounding narrower floats' midpoint to a double first changes nothing.
  const bool are_doubles = is_float(dtype_) || std::max(std::abs(from), std::abs(to)) < 0x1p53;
  if (share == 0.5 && are_doubles) return bits_of(result_, std::midpoint(from, to));
  return interpolate(low, high, share);
}

std::uint64_t Quantiles::interpolate(std::uint64_t low, std::uint64_t high, double weight) const {
  const auto [from, from_power] = exactly(dtype_, low);
  const auto [to, to_power] = exactly(dtype_, high);
  const auto [share, share_power] = exactly(DType::Float64, std::bit_cast<std::uint64_t>(weight));
  const int power = std::min(from_power, to_power);
  const Integer start = from << (from_power - power);
  const Integer sum = (start << -share_power) + ((to << (to_power - power)) - start) * share;
  return sum.to_float(FloatFormat(result_), power + share_power);
}

const Reducer quantile_reducer{
    .name = "quantile",
    .method = Reducer::Method::Selection,
    .result_dtype = mean_dtype,
    .start = [](const Reduction& reduction, const DeviceFacts&) -> std::unique_ptr<Accumulator> {
      return std::make_unique<Ranker>(reduction);
    }};

}  // namespace clserve
