#pragma once

#include <algorithm>
#include <vector>

namespace clserve {

// Of at least one value.
inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

// A device's timer may be too coarse for the work, and read 0.
inline double gigabytes_per_second(double bytes, double us) { return us > 0 ? bytes / us / 1000 : 0; }

}  // namespace clserve
