// One element of any dtype, as its bits in the low end of 64, with zeros above them.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "model/numbers/dtype.hpp"
#include "model/numbers/float_format.hpp"

namespace clserve {

inline std::uint64_t read_element(DType dtype, const char* elements, std::uint64_t index) {
  return visit_dtype(dtype, [&]<class T>(T) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, elements + index * sizeof(T), sizeof(T));
    return bits;
  });
}

inline void write_element(DType dtype, char* elements, std::uint64_t index, std::uint64_t bits) {
  visit_dtype(dtype, [&]<class T>(T) { std::memcpy(elements + index * sizeof(T), &bits, sizeof(T)); });
}

// Of an integer dtype, as 64 bits.
constexpr std::uint64_t sign_extended(DType dtype, std::uint64_t bits) {
  return (bits ^ sign_bit(dtype)) - sign_bit(dtype);
}

// For a float dtype.
inline double real_of(DType dtype, std::uint64_t bits) {
  if (dtype == DType::Float64) return std::bit_cast<double>(bits);
  if (dtype == DType::Float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return to_float(Half{static_cast<std::uint16_t>(bits)});
}

// Of any dtype, rounded to nearest.
inline double nearest_double(DType dtype, std::uint64_t bits) {
  if (is_float(dtype)) return real_of(dtype, bits);
  return is_signed(dtype) ? static_cast<double>(static_cast<std::int64_t>(sign_extended(dtype, bits)))
                          : static_cast<double>(bits);
}

// For a float dtype. Rounds to nearest. All NaNs become the same one.
inline std::uint64_t bits_of(DType dtype, double real) {
  if (std::isnan(real)) return FloatFormat(dtype).nan;
  if (dtype == DType::Float64) return std::bit_cast<std::uint64_t>(real);
  return dtype == DType::Float32 ? std::bit_cast<std::uint32_t>(static_cast<float>(real))
                                 : to_half(real).bits;
}

}  // namespace clserve
