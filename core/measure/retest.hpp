// The quickest of many timings is partly the luckiest, so it must win again on fresh ones.
#pragma once

#include <functional>

namespace clserve {

struct Retest {
  bool won = false;  // by the candidate
  double baseline_us = 0;
  double candidate_us = 0;
};

// Times both in turns. The candidate wins if it is quicker in all rounds but one, and by 2% in the median.
Retest retest(const std::function<double()>& time_baseline, const std::function<double()>& time_candidate);

}  // namespace clserve
