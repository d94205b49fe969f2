#include "graph/host.hpp"

#include "model/numbers/element.hpp"
#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t most_integer_bits = 1100;  // past any float

Problem too_large_an_integer() {
  return invalid("", str::format("This integer would have more than {} bits. Use floats, as in 2.0**n.",
                                 most_integer_bits));
}

Word word_of(DType dtype, std::uint64_t bits) { return {sign_extended(dtype, bits), is_signed(dtype)}; }

std::uint64_t magnitude_of(Word x) { return x.negative() ? 0 - x.bits : x.bits; }

}  // namespace

std::pair<Word, Word> floor_division(Word x, Word y) {
  if (y == 0) return {0, 0};
  Word quotient = magnitude_of(x) / magnitude_of(y);
  if (x.negative() != y.negative()) quotient = -quotient - (magnitude_of(x) % magnitude_of(y) != 0);
  return {quotient, x - quotient * y};
}

Word shifted(Word x, Word count, bool left) {
  const std::uint64_t fill = !left && x.negative() ? UINT64_MAX : 0;
  if (count.bits >= 64) return fill;
  return left ? x.bits << count.bits : ((x.bits ^ fill) >> count.bits) ^ fill;
}

Integer shifted(const Integer& x, const Integer& count, bool left) {
  if (count.negative()) throw invalid("", "A shift's count cannot be negative. Shift the other way.");
  const std::uint64_t bits = smaller<Integer>(count, most_integer_bits + 1).to_bits(DType::UInt64).value();
  return left ? x << bits : x >> bits;
}

Word raised(Word base, Word exponent) {
  Word power = 1;
  for (std::uint64_t rest = exponent.bits; rest != 0; rest >>= 1, base = base * base)
    power = power * ((rest & 1) != 0 ? base : 1);
  return power;
}

Integer raised(const Integer& base, const Integer& exponent) {
  if (exponent == 0) return 1;
  if (base.bit_width() <= 1) return (exponent & 1) == 0 ? base * base : base;
  if (exponent > most_integer_bits) throw too_large_an_integer();
  const Integer root = raised(base, exponent >> 1);
  return bounded(root * root * ((exponent & 1) == 0 ? 1 : base));
}

Integer bounded(Integer value) {
  if (value.bit_width() > most_integer_bits) throw too_large_an_integer();
  return value;
}

double smaller(double x, double y) { return std::isnan(x) || x < y || (x == y && std::signbit(x)) ? x : y; }

double larger(double x, double y) { return -smaller(-x, -y); }

std::uint64_t apply_on_host(const HostCode& code, DType of, DType result, std::uint64_t x, std::uint64_t y) {
  if (!is_float(of)) return code.words(word_of(of, x), word_of(of, y)).bits & all_bits(result);
  const double real = code.reals(real_of(of, x), real_of(of, y));
  return is_float(result) ? bits_of(result, real) : real != 0;
}

std::uint64_t cast_on_host(DType from, DType to, std::uint64_t x) {
  if (is_float(from)) {
    const double real = real_of(from, x);
    if (is_float(to)) return bits_of(to, real);
    const std::uint64_t most = all_bits(to) - sign_bit(to);
    if (std::isnan(real)) return 0;
    if (real >= static_cast<double>(most)) return most;
    if (real <= -static_cast<double>(sign_bit(to))) return sign_bit(to);
    const auto magnitude = static_cast<std::uint64_t>(std::fabs(real));
    return (real < 0 ? 0 - magnitude : magnitude) & all_bits(to);
  }
  const Word word = word_of(from, x);
  if (!is_float(to)) return word.bits & all_bits(to);
  // By way of a double, a large integer would be rounded twice.
  const double magnitude =
      to == DType::Float32 ? static_cast<float>(magnitude_of(word)) : static_cast<double>(magnitude_of(word));
  return bits_of(to, word.negative() ? -magnitude : magnitude);
}

}  // namespace clserve
