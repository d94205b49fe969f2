#pragma once

#include "model/outcome.hpp"

namespace clserve {

struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

// Adds to `verification` how two arrays of one dtype and count differ. Elements match if they are
// equal, both NaN, or |actual - expected| <= absolute + relative * |expected|.
void compare(const std::string& name, const Array& actual, const Array& expected, Tolerance tolerance,
             Verification& verification);

}  // namespace clserve
