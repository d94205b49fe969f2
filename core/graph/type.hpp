#pragma once

#include <string_view>
#include <variant>

#include "model/numbers/dtype.hpp"
#include "model/numbers/integer.hpp"

namespace clserve {

struct Type {
  DType dtype = DType::Float32;
  bool condition = false;  // NumPy's bool, held as a uint8 of 0 or 1

  bool operator==(const Type&) const = default;
};

inline constexpr Type condition_type{DType::UInt8, true};

constexpr std::string_view name_of(Type type) { return type.condition ? "a condition" : name_of(type.dtype); }

// As Python has them: of no dtype, until they meet an array.
using Number = std::variant<bool, Integer, double>;

// The smallest type that holds the values of both, as NumPy 2 has it.
Type promoted(Type left, Type right);
// A number takes an array's type, unless it is of a higher kind.
Type promoted(Type array, const Number& number);
// Whether a conversion refuses no value, so that a cast can do it.
bool always_fits(DType from, DType to);
// What a number is by itself. Throws invalid for an integer of more than 64 bits.
Type type_of(const Number& number);

// Of a bool or an Integer.
Integer integer_of(const Number& number);
// These two throw invalid for an integer that is too large.
double double_of(const Number& number);
std::uint64_t bits_of(const Number& number, DType dtype);

}  // namespace clserve
