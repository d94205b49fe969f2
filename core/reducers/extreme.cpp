// min, max, argmin and argmax; any and all are those of conditions.
#include "reducers/ranks.hpp"
#include "reducers/reducer.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

struct Search {
  bool largest = false;
  bool with_index = false;
};

// The bits whose inversion makes the wanted element the smallest float, or the smallest unsigned integer.
std::uint64_t flip_for(Search search, DType dtype) {
  if (is_float(dtype)) return search.largest ? sign_bit(dtype) : 0;
  return search.largest ? ~sign_bit(dtype) : sign_bit(dtype);
}

ReducerKernel search_kernel(Search search, DType dtype) {
  const std::uint64_t partial_bytes = size_of(dtype) == 8 ? 16 : 8;
  return {.files = {"reducers/extreme.cl", "skeletons/reduce.cl"},
          .defines = str::format(" -DWITH_INDEX={:d}", search.with_index),
          .flip = flip_for(search, dtype),
          .partial_bytes = partial_bytes,
          .local_bytes_per_worker = partial_bytes};
}

Problem no_index(const Reduction& search) {
  return invalid("a",
                 str::format("There is nothing but NaN to search, so nan{0} has no index to give. To get 0 "
                             "there, write {0}(where(isnan(x), {1}inf, x)).",
                             search.reducer->name, search.reducer == &argmax_reducer ? "-" : ""));
}

SliceKernel search_by_axis(Search search, const Reduction& reduction) {
  return {
      .files = {"reducers/extreme_by_axis.cl", "reducers/small_state.cl"},
      .defines = str::format(" -DWITH_INDEX={:d} -DSKIPS_NANS={:d}", search.with_index, reduction.skips_nans),
      .flags = search.largest,
      .state_bytes = search.with_index ? 16U : 8U,
      .cost = 16,
      .failure = no_index(reduction)};
}

// Undoes ranks_of() of kernels/reducers/extreme.cl. Bits above the dtype's are of no meaning.
std::uint64_t element_found(std::uint64_t rank, DType dtype, std::uint64_t flip) {
  if (!is_float(dtype)) return rank ^ flip;
  const FloatFormat format(dtype);
  if (rank < 2 * format.mantissa_mask) return format.nan;
  const std::uint64_t ascending = rank - format.mantissa_mask;
  return ((ascending & format.sign) != 0 ? ascending ^ format.sign : ~ascending) ^ flip;
}

class Extreme final : public Accumulator {
 public:
  Extreme(Search search, const Reduction& reduction)
      : search_(search), reduction_(reduction), dtype_(reduction.dtype) {}

  void add_partials(const Block& partials, std::uint64_t count) override {
    const DType word = rank_dtype(dtype_);
    for (std::uint64_t i = 0; i < partials.size() / size_of(word); i += 2) {
      const std::pair found{read_element(word, partials.data(), i),
                            count_ + read_element(word, partials.data(), i + 1)};
      if (found >= lowest_) continue;
      lowest_ = found;
      best_ = element_found(found.first, dtype_, flip_for(search_, dtype_)) & all_bits(dtype_);
      index_ = found.second;
    }
    count_ += count;
  }

  void add_elements(Elements elements, Elements /*factors*/) override {
    for (const std::uint64_t bits : elements) {
      const bool is_skipped = reduction_.skips_nans && std::isnan(real_of(dtype_, bits));
      if (!is_skipped && (!index_ || beats_best(bits))) std::tie(best_, index_) = std::pair(bits, count_);
      ++count_;
    }
  }

  std::uint64_t finish(std::uint64_t /*which*/) override {
    if (search_.with_index && !index_) throw no_index(reduction_);
    if (search_.with_index) return *index_;
    if (!index_) return is_float(dtype_) ? FloatFormat(dtype_).nan : !search_.largest;
    return is_float(dtype_) ? bits_of(dtype_, real_of(dtype_, best_)) : best_;
  }

 private:
  bool beats_best(std::uint64_t bits) const {
    const auto beats = [&](auto value, auto leader) {
      return search_.largest ? value > leader : value < leader;
    };
    if (!is_float(dtype_)) return beats(bits ^ sign_bit(dtype_), best_ ^ sign_bit(dtype_));
    const double value = real_of(dtype_, bits);
    const double leader = real_of(dtype_, best_);
    if (std::isnan(value) || std::isnan(leader)) return !std::isnan(leader);
    return beats(value, leader) ||
           (!search_.with_index && value == leader && std::signbit(value) != search_.largest);
  }

  const Search search_;
  const Reduction reduction_;
  const DType dtype_;
  std::pair<std::uint64_t, std::uint64_t> lowest_{UINT64_MAX, UINT64_MAX};  // a rank, and its index
  std::uint64_t best_ = 0;
  std::optional<std::uint64_t> index_;
  std::uint64_t count_ = 0;
};

template <bool largest, bool with_index>
constexpr Reducer search_reducer(std::string_view name, bool takes_empty = false) {
  return {
      .name = name,
      .takes_empty = takes_empty,
      .result_dtype = [](const Reduction& search) { return with_index ? DType::Int64 : search.dtype; },
      .start = [](const Reduction& search, const DeviceFacts&) -> std::unique_ptr<Accumulator> {
        return std::make_unique<Extreme>(Search{largest, with_index}, search);
      },
      .slice_kernel =
          [](const Reduction& search, const DeviceFacts&, bool) {
            return std::optional(search_by_axis({largest, with_index}, search));
          },
      .kernel =
          [](const Reduction& search, const DeviceFacts&) {
            return search_kernel({largest, with_index}, search.dtype);
          },
      .kernel_of = with_index ? "argmin" : "min",
      .gpu_tiling = [](DType) { return Tiling{.local = 256, .loads_per_step = 4, .groups_per_unit = 16}; },
  };
}

}  // namespace

const Reducer min_reducer = search_reducer<false, false>("min");
const Reducer max_reducer = search_reducer<true, false>("max");
const Reducer argmin_reducer = search_reducer<false, true>("argmin");
const Reducer argmax_reducer = search_reducer<true, true>("argmax");
const Reducer any_reducer = search_reducer<true, false>("any", true);
const Reducer all_reducer = search_reducer<false, false>("all", true);

}  // namespace clserve
