#include "ops/passes/counting.hpp"

#include <algorithm>
#include <bit>

#include "ops/passes/methods.hpp"
#include "reducers/histogram.hpp"
#include "reducers/ranks.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// The slack covers uneven edges, and twice over what a device loses on the way to a place, even if it rounds
// towards zero and flushes denormals. From a half on, no guess is trusted.
Bins guessed_bins(const Reduction& histogram, std::uint64_t first, std::uint32_t ranges) {
  const Array& edges = histogram.parameters.front();
  const auto edge = [&](std::uint64_t index) { return real_at(edges, first + index); };
  Bins bins{ranges};
  const auto count = static_cast<double>(ranges);
  const double largest = std::max(std::abs(edge(0)), std::abs(edge(ranges)));
  const double scale = count / (edge(ranges) - edge(0));
  if (!(largest < 0x1p100 && scale < 0x1p100)) return bins;
  bins.origin = static_cast<float>(edge(0));
  bins.scale = static_cast<float>(scale);
  double uneven = 0;
  for (std::uint64_t i = 0; i <= ranges; ++i)
    uneven = std::max(uneven, std::abs((edge(i) - bins.origin) * bins.scale - static_cast<double>(i)));
  const double least = histogram.dtype == DType::Float16 ? 0x1p-13 : 0x1p-124;
  bins.slack =
      static_cast<float>(std::min(uneven + (count + 1) * 0x1p-21 + (largest * 0x1p-22 + least) * scale, 1.0));
  return bins;
}

}  // namespace

BlockPtr block_of(DType dtype, std::span<const std::uint64_t> values, Budget& budget) {
  const auto block = Block::create(budget, values.size() * size_of(dtype));
  for (std::size_t i = 0; i < values.size(); ++i) write_element(dtype, block->data(), i, values[i]);
  return block;
}

RankCounter::RankCounter(PassRun& run, const Pass& pass, bool guesses, std::uint64_t most_slices)
    : run_(run),
      pass_(pass),
      guesses_(guesses),
      pieces_(pass, run.site.device, {.cost = 64, .slices = most_slices}),
      seating_(SlicePlan::seating(true, run.site)) {
  // A tile's counters are cleared and added up once for each chunk.
  const bool is_cpu = run.site.device.type == DeviceType::Cpu;
  seating_.most_shared = seating_.most_seated = std::min<std::uint64_t>(
      is_cpu ? std::bit_ceil(pass.interleaved_slices()) : pass.interleaved_slices(), is_cpu ? 16 : 8);
  seating_.least_rows = is_cpu ? 64 : 8;
}

std::uint64_t RankCounter::near_counters() const {
  const std::uint64_t bytes = run_.site.device.type == DeviceType::Cpu ? 256 << 10 : 32 << 10;
  return std::min(SlicePlan::local_room(run_.site.device), bytes) / 4 / seating_.most_seated;
}

std::vector<std::uint64_t> RankCounter::count(const Piece& first, std::span<const std::uint64_t> starts,
                                              Bins bins, double from, double to) {
  const BlockPtr table = block_of(rank_dtype(pass_.dtype()), starts, run_.site.budget);
  bins.is_near = bins.per_slice() <= near_counters();
  std::vector<std::uint64_t> counts(first.slices * bins.per_slice());
  const auto share = [&](std::uint64_t rows) {
    const double of_these =
        std::lerp(from, to, static_cast<double>(rows) / static_cast<double>(pass_.rows()));
    return (static_cast<double>(pieces_.first_slice(first)) + of_these * static_cast<double>(first.slices)) /
           static_cast<double>(pass_.slices());
  };
  for (Piece piece = first;; piece = pieces_.after(piece).value()) {
    SlicePlan plan(pass_, pieces_, piece, {{"skeletons/count.cl"}, str::format(" -DGUESSES={:d}", guesses_)},
                   run_.site);
    const auto [counters, block] = plan.add_counters(counts.size());
    const Layout layout = plan.layout_for(seating_);
    std::vector<Argument> arguments = plan.inputs();
    arguments.insert(arguments.end(),
                     {by_value(layout), by_value(bins), plan.add_input(table), counters,
                      LocalArgument{4 * (bins.is_near ? layout.seated_slices() * bins.per_slice() : 1)}});
    plan.launch("count", layout, std::move(arguments));
    const std::uint64_t first_row = pieces_.first_row(piece);
    run_.run(plan.plan, share(first_row), share(first_row + piece.rows()));
    std::ranges::transform(counts, block->as<std::uint32_t>(), counts.begin(), std::plus());
    if (pieces_.ends_its_slices(piece)) return counts;
  }
}

// A small device takes the bins a stretch at a time.
BlockPtr count_in_bins(PassRun& run) {
  const Reduction& histogram = run.pass.reduction.value();
  const std::vector<std::uint64_t> ranks = bins_by_rank(histogram);
  const std::uint64_t bins = ranks.empty() ? 0 : ranks.size() - 1;
  const std::uint64_t most = run.site.device.max_allocation / 4 / size_of(rank_dtype(histogram.dtype));
  const auto share = [&](std::uint64_t bin) { return static_cast<double>(bin) / static_cast<double>(bins); };
  const auto result = Block::create(run.site.budget, histogram.results * sizeof(std::uint64_t));
  RankCounter counter(run, run.pass, true, 1);
  for (std::uint64_t first = 0; first < bins; first += most) {
    const std::uint64_t end = std::min(first + most, bins);
    if (end < bins && ranks[first] == ranks[end]) continue;  // no element lies between these edges
    std::vector<std::uint64_t> starts(&ranks[first], &ranks[end] + 1);
    starts.back() -= end < bins;
    std::ranges::copy(counter.count(counter.pieces().starting_at(0).value(), starts,
                                    guessed_bins(histogram, first, end - first), share(first), share(end)),
                      &result->as<std::uint64_t>()[first]);
  }
  return result;
}

}  // namespace clserve
