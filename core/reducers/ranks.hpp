// Unsigned integers in the elements' order, with -0 below +0, as in kernels/skeletons/step.cl.
#pragma once

#include "model/numbers/element.hpp"

namespace clserve {

constexpr std::uint64_t rank_of(DType dtype, std::uint64_t bits) {
  if (!is_float(dtype)) return bits ^ sign_bit(dtype);
  const std::uint64_t sign = FloatFormat(dtype).sign;
  return bits ^ ((bits & sign) != 0 ? all_bits(dtype) : sign);
}

constexpr std::uint64_t element_ranked(DType dtype, std::uint64_t rank) {
  if (!is_float(dtype)) return rank ^ sign_bit(dtype);
  const std::uint64_t sign = FloatFormat(dtype).sign;
  return rank ^ ((rank & sign) != 0 ? sign : all_bits(dtype));
}

// What kernels keep a rank in.
constexpr DType rank_dtype(DType dtype) { return size_of(dtype) == 8 ? DType::UInt64 : DType::UInt32; }

}  // namespace clserve
