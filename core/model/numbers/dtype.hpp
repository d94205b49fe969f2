#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "model/numbers/half.hpp"

namespace clserve {

enum class DType { Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float16, Float32, Float64 };

struct DTypeFacts {
  DType dtype;
  std::string_view name;
  std::string_view opencl_name;
  std::uint32_t size;
  char kind;  // NumPy's: 'i', 'u' or 'f'
};

inline constexpr std::array<DTypeFacts, 11> dtype_table{{
    {DType::Int8, "int8", "char", 1, 'i'},
    {DType::Int16, "int16", "short", 2, 'i'},
    {DType::Int32, "int32", "int", 4, 'i'},
    {DType::Int64, "int64", "long", 8, 'i'},
    {DType::UInt8, "uint8", "uchar", 1, 'u'},
    {DType::UInt16, "uint16", "ushort", 2, 'u'},
    {DType::UInt32, "uint32", "uint", 4, 'u'},
    {DType::UInt64, "uint64", "ulong", 8, 'u'},
    {DType::Float16, "float16", "half", 2, 'f'},
    {DType::Float32, "float32", "float", 4, 'f'},
    {DType::Float64, "float64", "double", 8, 'f'},
}};

constexpr const DTypeFacts& facts_of(DType dtype) { return dtype_table[static_cast<std::size_t>(dtype)]; }
constexpr std::string_view name_of(DType dtype) { return facts_of(dtype).name; }
constexpr std::uint64_t size_of(DType dtype) { return facts_of(dtype).size; }
constexpr bool is_float(DType dtype) { return facts_of(dtype).kind == 'f'; }
constexpr bool is_unsigned(DType dtype) { return facts_of(dtype).kind == 'u'; }

constexpr bool is_signed(DType dtype) { return facts_of(dtype).kind == 'i'; }

// There is one of each integer kind in each size, but no float of one byte.
constexpr DType dtype_of(char kind, std::uint64_t size) {
  for (const DTypeFacts& facts : dtype_table) {
    if (facts.kind == kind && facts.size == size) return facts.dtype;
  }
  return DType::Float64;
}
// The smallest float that holds an integer dtype's values, or a float itself.
constexpr DType float_for(DType dtype) { return is_float(dtype) ? dtype : dtype_of('f', 2 * size_of(dtype)); }
// The smallest dtype that holds the values of both, as NumPy 2 has it. Past int64 there is only float64.
constexpr DType common_dtype(DType left, DType right) {
  if (is_float(left) || is_float(right)) return std::max(float_for(left), float_for(right));
  if (is_signed(left) == is_signed(right)) return std::max(left, right);
  return dtype_of('i', std::max(size_of(std::min(left, right)), 2 * size_of(std::max(left, right))));
}
constexpr DType bits_dtype(DType dtype) { return dtype_of('u', size_of(dtype)); }
constexpr std::uint64_t all_bits(DType dtype) { return ~std::uint64_t{0} >> (64 - 8 * size_of(dtype)); }
// 0 for an unsigned dtype.
constexpr std::uint64_t sign_bit(DType dtype) { return is_unsigned(dtype) ? 0 : all_bits(dtype) / 2 + 1; }

constexpr std::optional<DType> dtype_named(std::string_view name) {
  for (const DTypeFacts& facts : dtype_table) {
    if (facts.name == name) return facts.dtype;
  }
  return std::nullopt;
}

template <class T>
inline constexpr bool is_float_type = std::is_floating_point_v<T> || std::is_same_v<T, Half>;

// Calls `visitor` with a zero of the C++ type that stores `dtype`: `[&]<class T>(T) { ... }`.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
    // NOLINTNEXTLINE(bugprone-branch-clone): each branch has another type
    case DType::Int8: return visitor(std::int8_t{});
    case DType::Int16: return visitor(std::int16_t{});
    case DType::Int32: return visitor(std::int32_t{});
    case DType::Int64: return visitor(std::int64_t{});
    case DType::UInt8: return visitor(std::uint8_t{});
    case DType::UInt16: return visitor(std::uint16_t{});
    case DType::UInt32: return visitor(std::uint32_t{});
    case DType::UInt64: return visitor(std::uint64_t{});
    case DType::Float16: return visitor(Half{});
    case DType::Float32: return visitor(float{});
    case DType::Float64: break;
  }
  return visitor(double{});
}

}  // namespace clserve
