#include "measure/retest.hpp"

#include "ops/statistics.hpp"

namespace clserve {

Retest retest(const std::function<double()>& time_baseline, const std::function<double()>& time_candidate) {
  // A candidate that is no quicker wins 10 of 11 rounds by chance once in 170 times.
  constexpr int rounds = 11;
  constexpr int losses_allowed = 1;
  constexpr double least_gain = 1.02;

  std::vector<double> baseline;
  std::vector<double> candidate;
  int losses = 0;
  for (int round = 0; round < rounds && losses <= losses_allowed; ++round) {
    // They take turns to go first, so that a clock that is speeding up favours neither.
    const bool baseline_first = round % 2 == 0;
    if (baseline_first) baseline.push_back(time_baseline());
    candidate.push_back(time_candidate());
    if (!baseline_first) baseline.push_back(time_baseline());
    if (candidate.back() >= baseline.back()) ++losses;
  }
  Retest result{.baseline_us = median(baseline), .candidate_us = median(candidate)};
  result.won = losses <= losses_allowed && result.candidate_us * least_gain <= result.baseline_us;
  return result;
}

}  // namespace clserve
