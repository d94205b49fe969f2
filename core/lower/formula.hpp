// A pass's terms as OpenCL C. Every value is a vector of its elements' bits.
#pragma once

#include <string>

#include "lower/pass.hpp"

namespace clserve {

struct FormulaCode {
  std::string functions;  // all that the terms call
  std::string steps;  // the statements that work out t0, t1, ... from x0, x1, ... and number0, number1, ...
  std::string options;
};

FormulaCode code_of_formula(const Pass& pass, const DeviceFacts& device);

// About how many of the device's simplest operations one element takes.
std::uint64_t cost_of_formula(const Pass& pass, const DeviceFacts& device);

// "uint", which holds a dtype's bits.
std::string_view bits_type(DType dtype);

}  // namespace clserve
