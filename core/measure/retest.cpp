#include "measure/retest.hpp"

#include "ops/statistics.hpp"

namespace clserve {

Retest retest(const std::function<double()>& time_standard, const std::function<double()>& time_challenger) {
  // An equal wins 10 of 11 rounds once in 170 matches.
  constexpr int rounds = 11;
  constexpr int losses_allowed = 1;
  constexpr double least_gain = 1.02;

  std::vector<double> standard;
  std::vector<double> challenger;
  int losses = 0;
  for (int round = 0; round < rounds && losses <= losses_allowed; ++round) {
    // They take turns to go first, so that a clock that is speeding up favours neither.
    const bool standard_first = round % 2 == 0;
    if (standard_first) standard.push_back(time_standard());
    challenger.push_back(time_challenger());
    if (!standard_first) standard.push_back(time_standard());
    if (challenger.back() >= standard.back()) ++losses;
  }
  Retest result{.standard_us = median(standard), .challenger_us = median(challenger)};
  result.won = losses <= losses_allowed && result.challenger_us * least_gain <= result.standard_us;
  return result;
}

}  // namespace clserve
