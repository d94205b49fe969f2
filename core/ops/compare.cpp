#include "ops/compare.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace clserve {
namespace {

constexpr std::size_t mismatches_shown = 8;
constexpr std::size_t elements_per_stretch = 4096;

struct Difference {
  double error = 0;
  bool tolerated = true;
};

double allowance(Tolerance tolerance, double expected) {
  return tolerance.absolute + tolerance.relative * std::fabs(expected);
}

Difference difference_of(double actual, double expected, Tolerance tolerance) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return {};
  if (!std::isfinite(actual) || !std::isfinite(expected)) return {HUGE_VAL, false};
  const double error = std::fabs(actual - expected);
  return {error, error <= allowance(tolerance, expected)};
}

Difference difference_of(Half actual, Half expected, Tolerance tolerance) {
  return difference_of(to_float(actual), to_float(expected), tolerance);
}

// The distance stays an integer, as a double cannot tell large neighbours apart.
template <std::integral T>
Difference difference_of(T actual, T expected, Tolerance tolerance) {
  const std::uint64_t distance = static_cast<std::uint64_t>(std::max(actual, expected)) -
                                 static_cast<std::uint64_t>(std::min(actual, expected));
  const double allowed = allowance(tolerance, static_cast<double>(expected));
  return {static_cast<double>(distance),
          allowed >= 0x1p64 || distance <= static_cast<std::uint64_t>(allowed)};
}

template <class T>
std::string element_bytes(const T& element) {
  return {reinterpret_cast<const char*>(&element), sizeof element};
}

// Gives the sum of the errors.
template <class T>
double compare_elements(const std::string& name, DType dtype, std::span<const T> actual,
                        std::span<const T> expected, Tolerance tolerance, Verification& verification) {
  double total_error = 0;
  for (std::size_t first = 0; first < actual.size(); first += elements_per_stretch) {
    const std::size_t count = std::min(elements_per_stretch, actual.size() - first);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal bits match; the rest is looked at below
    if (std::memcmp(&actual[first], &expected[first], count * sizeof(T)) == 0) continue;
    for (std::size_t i = first; i < first + count; ++i) {
      const Difference difference = difference_of(actual[i], expected[i], tolerance);
      total_error += difference.error;
      verification.max_abs_err = std::max(verification.max_abs_err, difference.error);
      if (difference.tolerated) continue;
      ++verification.mismatches;
      if (verification.first_mismatches.size() < mismatches_shown) {
        verification.first_mismatches.push_back(
            {name, i, dtype, element_bytes(expected[i]), element_bytes(actual[i])});
      }
    }
  }
  return total_error;
}

}  // namespace

void compare(const std::string& name, const Array& actual, const Array& expected, Tolerance tolerance,
             Verification& verification) {
  const std::uint64_t count = actual.count();
  if (count == 0) return;
  actual.block->prefault(0, actual.block->size());
  expected.block->prefault(0, expected.block->size());
  const double added_error = visit_dtype(actual.dtype, [&]<class T>(T) {
    return compare_elements(name, actual.dtype, actual.block->as<T>().first(count),
                            expected.block->as<T>().first(count), tolerance, verification);
  });
  const double earlier_error = verification.mean_abs_err * static_cast<double>(verification.compared);
  verification.compared += count;
  verification.mean_abs_err = (earlier_error + added_error) / static_cast<double>(verification.compared);
}

}  // namespace clserve
