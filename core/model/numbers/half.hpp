#pragma once

#include <cstdint>

namespace clserve {

// An IEEE 754 binary16, as it is stored.
struct Half {
  std::uint16_t bits = 0;
};

float to_float(Half value);

// Rounds to nearest, ties to even.
Half to_half(double value);

}  // namespace clserve
