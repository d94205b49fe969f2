// The functions' arithmetic on the host: for numbers, for single results, and for `verify`.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "graph/type.hpp"

namespace clserve {

// An integer of some dtype, extended to 64 bits. Its arithmetic wraps.
struct Word {
  Word(std::uint64_t extended, bool has_sign = false) : bits(extended), is_signed(has_sign) {}

  bool negative() const { return is_signed && bits >> 63 != 0; }
  bool operator==(Word other) const { return bits == other.bits; }
  auto operator<=>(Word other) const {
    return std::pair(!negative(), bits) <=> std::pair(!other.negative(), other.bits);
  }
  Word operator-() const { return 0 - bits; }
  Word operator+(Word other) const { return bits + other.bits; }
  Word operator-(Word other) const { return bits - other.bits; }
  Word operator*(Word other) const { return bits * other.bits; }
  Word operator&(Word other) const { return bits & other.bits; }
  Word operator|(Word other) const { return bits | other.bits; }
  Word operator^(Word other) const { return bits ^ other.bits; }

  std::uint64_t bits;
  bool is_signed;
};

// Each as NumPy has it for a Word, and as Python has it for an Integer, where it may throw invalid.
std::pair<Word, Word> floor_division(Word x, Word y);
inline std::pair<Integer, Integer> floor_division(const Integer& x, const Integer& y) { return x.divided(y); }
Word shifted(Word x, Word count, bool left);
Integer shifted(const Integer& x, const Integer& count, bool left);
inline double raised(double base, double exponent) { return std::pow(base, exponent); }
Word raised(Word base, Word exponent);
Integer raised(const Integer& base, const Integer& exponent);
// Throws invalid for one too large to go on with.
Integer bounded(Integer value);

// Both give NaN for any NaN, and put -0 below +0.
double smaller(double x, double y);
double larger(double x, double y);
template <class T>
T smaller(const T& x, const T& y) {
  return y < x ? y : x;
}
template <class T>
T larger(const T& x, const T& y) {
  return y < x ? x : y;
}

// An element-wise function on the host. One of a single value ignores the second.
struct HostCode {
  double (*reals)(double, double) = nullptr;  // a float32's result is rounded again, which does no harm
  Word (*words)(Word, Word) = nullptr;
  Integer (*integers)(const Integer&, const Integer&) = nullptr;
};

template <class Lambda, class Result, class Argument = Result>
Result call_lambda(Argument x, [[maybe_unused]] Argument y) {
  if constexpr (std::is_invocable_v<Lambda, Argument>) {
    return Lambda{}(x);
  } else {
    return Lambda{}(x, y);
  }
}

// Each takes a lambda without captures.
template <class Lambda>
HostCode on_floats(Lambda /*code*/) {
  return {call_lambda<Lambda, double>};
}
template <class Lambda>
HostCode on_integers(Lambda /*code*/) {
  return {nullptr, call_lambda<Lambda, Word>, call_lambda<Lambda, Integer, const Integer&>};
}
template <class Lambda>
HostCode on_all(Lambda code) {
  return {on_floats(code).reals, on_integers(code).words, on_integers(code).integers};
}

// These two take and give elements' bits.
std::uint64_t apply_on_host(const HostCode& code, DType of, DType result, std::uint64_t x, std::uint64_t y);
std::uint64_t cast_on_host(DType from, DType to, std::uint64_t x);

}  // namespace clserve
