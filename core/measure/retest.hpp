// The quickest of many timings is partly the luckiest, so it must win again on fresh ones.
#pragma once

#include <functional>

namespace clserve {

struct Retest {
  bool won = false;  // by the challenger
  double standard_us = 0;
  double challenger_us = 0;
};

// Times both in turns. The challenger wins if it is quicker in all rounds but one, and by 2% in the median.
Retest retest(const std::function<double()>& time_standard, const std::function<double()>& time_challenger);

}  // namespace clserve
