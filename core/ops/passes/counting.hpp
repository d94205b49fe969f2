#pragma once

#include "ops/passes/pass_run.hpp"

namespace clserve {

// As in kernels/skeletons/count.cl.
struct Bins {
  std::uint32_t ranges = 1;
  std::uint32_t bin_bits = 0;
  std::uint32_t shift = 0;
  std::uint32_t is_near = 0;
  float origin = 0;
  float scale = 0;
  float slack = 1;

  std::uint64_t per_slice() const { return std::uint64_t{ranges} << bin_bits; }
};

// Counts the elements of some slices by their ranks.
class RankCounter {
 public:
  // With `guesses`, the ranges are a histogram's bins.
  RankCounter(PassRun& run, const Pass& pass, bool guesses, std::uint64_t most_slices);

  const Pieces& pieces() const { return pieces_; }
  // How many counters a slice can have in local memory, where counting is quickest.
  std::uint64_t near_counters() const;

  // Counts all the rows of the slices of `first`. For each slice, `starts` has the first rank of each range
  // and then the last rank that counts. These slices' progress goes from `from` to `to`.
  std::vector<std::uint64_t> count(const Piece& first, std::span<const std::uint64_t> starts, Bins bins,
                                   double from, double to);

 private:
  PassRun& run_;
  const Pass& pass_;
  const bool guesses_;
  const Pieces pieces_;
  Seating seating_;
};

// A table for a kernel, of unsigned integers.
BlockPtr block_of(DType dtype, std::span<const std::uint64_t> values, Budget& budget);

}  // namespace clserve
