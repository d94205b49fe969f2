#include "reducers/histogram.hpp"

#include <algorithm>

#include "reducers/ranks.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// As NumPy compares an element with an edge: as doubles, unless both are integers.
std::partial_ordering against_edge(DType dtype, std::uint64_t bits, const Array& edges, std::uint64_t edge) {
  const std::partial_ordering roughly = nearest_double(dtype, bits) <=> real_at(edges, edge);
  if (std::is_neq(roughly) || is_float(dtype) || is_float(edges.dtype)) return roughly;
  return sign_extended(dtype, bits) <=> sign_extended(edges.dtype, bits_at(edges, edge));  // of one sign
}

// The first from `low` to `high` that passes, if those after it do too.
template <class Test>
std::optional<std::uint64_t> first_that(std::uint64_t low, std::uint64_t high, Test passes) {
  if (!passes(high)) return std::nullopt;
  while (low < high) {
    const std::uint64_t middle = low + (high - low) / 2;
    std::tie(low, high) = passes(middle) ? std::pair(low, middle) : std::pair(middle + 1, high);
  }
  return low;
}

class Counter final : public Accumulator {
 public:
  explicit Counter(const Reduction& histogram)
      : dtype_(histogram.dtype), edges_(histogram.parameters.front()), counts_(histogram.results) {}

  void add_elements(Elements elements, Elements /*factors*/) override {
    const std::uint64_t bins = counts_.size();
    for (const std::uint64_t bits : elements) {
      const auto against = [&](std::uint64_t edge) { return against_edge(dtype_, bits, edges_, edge); };
      if (!std::is_gteq(against(0)) || !std::is_lteq(against(bins))) continue;
      ++counts_[first_that(0, bins, [&](std::uint64_t edge) { return std::is_lt(against(edge)); })
                    .value_or(bins) -
                1];
    }
  }

  std::uint64_t finish(std::uint64_t which) override { return counts_[which]; }

 private:
  const DType dtype_;
  const Array edges_;
  std::vector<std::uint64_t> counts_;
};

class Edges final : public Accumulator {
 public:
  explicit Edges(const Reduction& edges) : edges_(edges), bins_(static_cast<double>(edges.results - 1)) {
    if (edges.parameters.size() == 2) take_ends(edges.parameters[0], edges.parameters[1]);
  }

  void add_elements(Elements /*elements*/, Elements /*factors*/) override {}

  std::uint64_t finish(std::uint64_t which) override {
    if (edges_.parameters.size() == 1) return listed(edges_.parameters[0], which);
    if (which == 0 || real_of(dtype(), even(which - 1)) < real_of(dtype(), even(which))) return even(which);
    throw invalid(
        "bins", str::format("{} cannot tell {} even bins from {} to {} apart. Ask for fewer bins or another "
                            "range, or give the edges as a list.",
                            name_of(dtype()), bins_, first_, last_));
  }

 private:
  DType dtype() const { return edges_.result_dtype(); }
  double rounded(double real) const { return real_of(working_, bits_of(working_, real)); }

  // The default range skips NaNs and infinities. If that leaves nothing, its ends are the wrong way round.
  void take_ends(const Array& first, const Array& last) {
    first_ = real_at(first, 0);
    last_ = real_at(last, 0);
    if (edges_.skips_nans && first_ > last_) {
      std::tie(first_, last_) = std::pair(0, 1);
    } else if (first.dtype == last.dtype && is_float(first.dtype)) {
      working_ = first.dtype;
    }
    if (!std::isfinite(first_) || !std::isfinite(last_) || first_ > last_) {
      throw invalid("range",
                    str::format("range must be two finite numbers, with the lower first, not ({}, {}).",
                                first_, last_));
    }
    if (first_ == last_) std::tie(first_, last_) = std::pair(rounded(first_ - 0.5), rounded(last_ + 0.5));
  }

  // The steps of NumPy's linspace, each rounded to the ends' dtype.
  std::uint64_t even(std::uint64_t which) const {
    const double length = rounded(last_ - first_);
    const double step = rounded(length / rounded(bins_));
    const double index = rounded(static_cast<double>(which));
    const double offset = rounded(step == 0 ? rounded(index / rounded(bins_)) * length : index * step);
    return bits_of(dtype(), which + 1 == edges_.results ? last_ : rounded(offset + first_));
  }

  static std::uint64_t listed(const Array& list, std::uint64_t which) {
    const std::uint64_t bits = bits_at(list, which);
    if (which == 0 || std::is_gteq(against_edge(list.dtype, bits, list, which - 1))) return bits;
    throw invalid("bins", str::format("The edges in bins must rise, but {} follows {}.", real_at(list, which),
                                      real_at(list, which - 1)));
  }

  const Reduction edges_;
  const double bins_;
  DType working_ = DType::Float64;
  double first_ = 0;
  double last_ = 0;
};

template <class Made>
std::unique_ptr<Accumulator> start(const Reduction& reduction, const DeviceFacts& /*device*/) {
  return std::make_unique<Made>(reduction);
}

}  // namespace

std::vector<std::uint64_t> bins_by_rank(const Reduction& histogram) {
  const DType dtype = histogram.dtype;
  const std::uint64_t highest =
      is_float(dtype) ? rank_of(dtype, FloatFormat(dtype).infinity) : all_bits(dtype);
  const auto first_rank = [&](std::uint64_t edge, bool (*passes)(std::partial_ordering)) {
    return first_that(all_bits(dtype) - highest, highest, [&](std::uint64_t rank) {
      return passes(against_edge(dtype, element_ranked(dtype, rank), histogram.parameters.front(), edge));
    });
  };
  const std::optional<std::uint64_t> end =
      first_rank(histogram.results, [](auto order) { return std::is_gt(order); });
  std::vector<std::uint64_t> ranks;
  for (std::uint64_t bin = 0; bin < histogram.results; ++bin) {
    const std::optional<std::uint64_t> first =
        first_rank(bin, [](auto order) { return std::is_gteq(order); });
    if (!first || first == end) break;
    ranks.push_back(*first);
  }
  if (!ranks.empty()) ranks.push_back(end ? *end - 1 : highest);
  return ranks;
}

const Reducer histogram_reducer{.name = "histogram",
                                .method = Reducer::Method::Counting,
                                .result_dtype = [](const Reduction&) { return DType::Int64; },
                                .start = start<Counter>};
const Reducer edges_reducer{.name = "edges", .method = Reducer::Method::Host, .start = start<Edges>};

}  // namespace clserve
