// Medians and quantiles. The device finds the elements on both sides of each, and the host interpolates.
#include <algorithm>
#include <bit>
#include <numeric>

#include "ops/passes/counting.hpp"
#include "ops/passes/methods.hpp"
#include "reducers/quantiles.hpp"
#include "reducers/ranks.hpp"

namespace clserve {
namespace {

// Up to this length a slice is one seat's. Longer ones have far more elements than counters.
constexpr std::uint64_t longest_picked = 2048;
// Rows times quantiles. A seat sweeps its slice for each quantile, which must not wake a watchdog.
constexpr std::uint64_t most_picking = 1 << 15;
constexpr std::uint64_t most_bytes = 8 << 20;  // of what one plan finds or counts
constexpr int fewest_digit_bits = 4;
constexpr int most_digit_bits = 11;

class Selector {
 public:
  explicit Selector(PassRun& run)
      : run_(run),
        pass_(run.pass),
        quantiles_(run.pass.reduction.value()),
        result_(run.new_result()),
        dtype_(pass_.result().dtype),
        slices_(pass_.slices()),
        rows_(pass_.rows()),
        room_(std::min(most_bytes, run.site.device.max_allocation / 4)) {}

  BlockPtr select() {
    if (rows_ <= longest_picked && (rows_ + 1) * quantiles_.size() <= std::min(most_picking, room_ / 4)) {
      pick();
    } else {
      count();
    }
    return result_;
  }

 private:
  void write(std::uint64_t slice, std::size_t which, std::uint64_t count, std::uint64_t rank,
             std::uint64_t next) {
    if (++written_ % 4096 == 0) run_.session.check_cancelled();
    write_element(
        dtype_, result_->data(), which * slices_ + slice,
        quantiles_.are_nan(count, rows_) ? quantiles_.nan() : quantiles_.value(which, count, rank, next));
  }

  // See kernels/skeletons/pick.cl.
  void pick() {
    const std::uint32_t wanted = quantiles_.size();
    const std::uint32_t skips_nans = pass_.reduction.value().skips_nans;
    std::vector<std::uint64_t> places;
    for (std::uint64_t count = skips_nans ? 0 : rows_; count <= rows_; ++count) {
      for (std::size_t which = 0; which < wanted; ++which)
        places.push_back(count == 0 ? 0 : quantiles_.place(which, count));
    }
    const BlockPtr table = block_of(DType::UInt32, places, run_.site.budget);
    const DType word = rank_dtype(pass_.dtype());
    const std::uint64_t words = 1 + 2 * wanted;
    Seating seating = SlicePlan::seating(true, run_.site);
    seating.most_shared = seating.most_states = 0;
    const Pieces pieces(
        pass_, run_.site.device,
        {.cost = 256 * wanted, .slices = room_ / (words * size_of(word)), .unfinished_slices = 0});
    for (auto piece = pieces.starting_at(0); piece; piece = pieces.after(*piece)) {
      SlicePlan plan(pass_, pieces, *piece, {{"skeletons/pick.cl"}}, run_.site);
      const auto [found, block] = plan.add_output(piece->slices * words * size_of(word));
      const Layout layout = plan.layout_for(seating);
      std::vector<Argument> arguments = plan.inputs();
      arguments.insert(arguments.end(), {by_value(layout), plan.add_input(table), by_value(wanted),
                                         by_value(skips_nans), found});
      plan.launch("pick", layout, std::move(arguments));
      run_.run(plan.plan, pieces, *piece);
      const std::uint64_t first = pieces.first_slice(*piece);
      for (std::uint64_t slice = 0; slice < piece->slices; ++slice) {
        const auto at = [&, data = block->data()](std::uint64_t i) {
          return read_element(word, data, slice * words + i);
        };
        for (std::size_t which = 0; which < wanted; ++which)
          write(first + slice, which, at(0), at(2 * which + 1), at(2 * which + 2));
      }
    }
  }

  // An element that is sought: the bits of its rank that are known, and its place among those that share
  // them.
  struct Target {
    std::uint64_t rank = 0;
    std::uint64_t place = 0;
  };
  struct Search {
    std::uint64_t count = 0;  // of numbers
    std::vector<Target> targets;
    std::vector<std::uint64_t> starts{0};  // of the targets' ranges, each once
  };

  // A radix selection: each round counts the next digit of the ranks that begin as a target's does.
  void count() {
    for (Pass::Load& load : pass_.loads) load.array.lasting = true;
    const std::uint64_t least_counters =
        std::max<std::uint64_t>(2 * quantiles_.size() << fewest_digit_bits,
                                std::min<std::uint64_t>(rows_ / 16, 2 << most_digit_bits));
    RankCounter counter(run_, pass_, false, std::max<std::uint64_t>(room_ / 4 / least_counters, 1));
    for (auto piece = counter.pieces().starting_at(0); piece;) {
      std::vector<Search> searches(piece->slices);
      const int bits = 8 * static_cast<int>(size_of(pass_.dtype()));
      for (int unknown = bits; unknown > 0;)
        unknown = count_digit(counter, *piece, searches, unknown,
                              std::min(least_counters, counter.near_counters()));
      std::uint64_t slice = counter.pieces().first_slice(*piece);
      for (const Search& search : searches) {
        for (std::size_t which = 0; which < quantiles_.size(); ++which)
          write(slice, which, search.count, search.targets[2 * which].rank,
                search.targets[2 * which + 1].rank);
        ++slice;
      }
      piece = counter.pieces().starting_at(slice * rows_);
    }
  }

  // Gives how many bits are still unknown.
  int count_digit(RankCounter& counter, const Piece& piece, std::vector<Search>& searches, int unknown,
                  std::uint64_t counters) {
    std::size_t ranges = 1;
    for (const Search& search : searches) ranges = std::max(ranges, search.starts.size());
    const int fitting = static_cast<int>(std::bit_width(counters / ranges)) - 1;
    const int digit = std::min(std::clamp(fitting, fewest_digit_bits, most_digit_bits), unknown);
    const Bins bins{static_cast<std::uint32_t>(ranges), static_cast<std::uint32_t>(digit),
                    static_cast<std::uint32_t>(unknown - digit)};
    std::vector<std::uint64_t> starts;
    for (Search& search : searches) {
      search.starts.resize(ranges, search.starts.back());  // the last of equals gets the counts
      starts.insert(starts.end(), search.starts.begin(), search.starts.end());
      starts.push_back(search.starts.back() + (UINT64_MAX >> (64 - unknown)));
    }
    const double bits = 8.0 * static_cast<double>(size_of(pass_.dtype()));
    std::vector<std::uint64_t> counts =
        counter.count(piece, starts, bins, 1 - unknown / bits, 1 - bins.shift / bits);
    for (std::size_t slice = 0; slice < searches.size(); ++slice)
      narrow(searches[slice], std::span(counts).subspan(slice * bins.per_slice(), bins.per_slice()), bins);
    return unknown - digit;
  }

  void narrow(Search& search, std::span<std::uint64_t> counts, const Bins& bins) const {
    const auto range_at = [&](std::size_t index) {
      return counts.subspan(index << bins.bin_bits, std::size_t{1} << bins.bin_bits);
    };
    for (std::size_t index = 0; index < bins.ranges; ++index) {
      const std::span<std::uint64_t> range = range_at(index);
      std::partial_sum(range.begin(), range.end(), range.begin());
    }
    if (search.targets.empty()) set_targets(search, counts.back());
    std::vector<std::uint64_t> starts;
    for (Target& target : search.targets) {
      const std::span<std::uint64_t> range =
          range_at(std::ranges::upper_bound(search.starts, target.rank) - search.starts.begin() - 1);
      const auto bin = static_cast<std::uint64_t>(
          std::upper_bound(range.begin(), range.end() - 1, target.place) - range.begin());
      target = {target.rank + (bin << bins.shift), target.place - (bin == 0 ? 0 : range[bin - 1])};
      starts.push_back(target.rank);
    }
    std::ranges::sort(starts);
    search.starts.assign(starts.begin(), std::unique(starts.begin(), starts.end()));
  }

  void set_targets(Search& search, std::uint64_t count) const {
    search.count = count;
    search.targets.resize(2 * quantiles_.size());
    for (std::size_t which = 0; which < quantiles_.size() && count > 0; ++which) {
      search.targets[2 * which].place = quantiles_.place(which, count);
      search.targets[2 * which + 1].place =
          quantiles_.place(which, count) + quantiles_.needs_next(which, count);
    }
  }

  PassRun& run_;
  Pass pass_;
  const Quantiles quantiles_;
  const std::shared_ptr<Block> result_;
  const DType dtype_;
  const std::uint64_t slices_;
  const std::uint64_t rows_;
  const std::uint64_t room_;
  std::uint64_t written_ = 0;
};

}  // namespace

BlockPtr select_quantiles(PassRun& run) { return Selector(run).select(); }

}  // namespace clserve
