#include "model/numbers/integer.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <random>

#include "catch.hpp"

namespace clserve {
namespace {

Integer two_to(std::uint64_t exponent) { return Integer(1) << exponent; }

// Long runs of zeros and ones are where carries and a quotient's guesses go wrong.
std::uint32_t any_limb(std::mt19937_64& random) {
  return std::array<std::uint64_t, 6>{0, 1, 0x80000000, 0xffffffff, random(), random()}[random() % 6];
}

Integer any_integer(std::mt19937_64& random, std::size_t most_limbs) {
  Limbs words(1 + random() % most_limbs);
  for (std::uint32_t& word : words) word = any_limb(random);
  return Integer::of_words(words);
}

#ifdef __SIZEOF_INT128__
using Wide = __int128;

Integer from_wide(Wide wide) {
  Limbs words(4);
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = wide >> 32 * i;
  return Integer::of_words(words);
}

// Of at most `bits`, with the sign.
Wide any_wide(std::mt19937_64& random, int bits) {
  unsigned __int128 all = 0;
  for (int i = 0; i < 4; ++i) all = all << 32 | any_limb(random);
  return static_cast<Wide>(all) >> (127 - random() % bits);
}

TEST_CASE("an Integer computes as the compiler's 128 bits do") {
  std::mt19937_64 random(1);
  std::map<std::string, int> wrong;
  const auto check = [&](const char* what, bool holds) {
    if (!holds) ++wrong[what];
  };
  for (int trial = 0; trial < 3000; ++trial) {
    const Wide x = any_wide(random, 126);
    const Wide y = any_wide(random, 126);
    const Integer left = from_wide(x);
    const Integer right = from_wide(y);
    check("+", left + right == from_wide(x + y));
    check("-", left - right == from_wide(x - y));
    check("&", (left & right) == from_wide(x & y));
    check("|", (left | right) == from_wide(x | y));
    check("^", (left ^ right) == from_wide(x ^ y));
    check("<=>", (left <=> right) == (x <=> y));
    const int count = trial % 128;
    check(">>", left >> count == from_wide(x >> count));
    check("<<", from_wide(x >> count) << count == from_wide(x >> count << count));
    check("float64", left.to_double() == static_cast<double>(x));
    check("float32",
          left.to_float(FloatFormat(DType::Float32)) == std::bit_cast<std::uint32_t>(static_cast<float>(x)));

    const Wide factor = any_wide(random, 1 + trial % 126);
    const Wide other = any_wide(random, 127 - trial % 126);
    check("*", from_wide(factor) * from_wide(other) == from_wide(factor * other));
    if (y == 0) continue;
    const Wide quotient = x / y - (x % y != 0 && (x < 0) != (y < 0));
    check("//", left.divided(right) == std::pair(from_wide(quotient), from_wide(x - quotient * y)));
  }
  for (const auto& [what, count] : wrong) FAIL_CHECK(what << " is wrong " << count << " times");
}
#endif

TEST_CASE("limbs hold what a vector does, as they grow past their own room and shrink again") {
  std::mt19937_64 random(4);
  Limbs limbs;
  std::vector<std::uint32_t> expected;
  int wrong = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    expected.resize(random() % 8);
    limbs.resize(expected.size());
    wrong += !std::ranges::equal(limbs, expected);
    for (std::size_t i = 0; i < expected.size(); ++i) limbs[i] = expected[i] = random();
  }
  CHECK(wrong == 0);
}

TEST_CASE("a long division undoes a product") {
  std::mt19937_64 random(2);
  int wrong = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const Integer divisor = any_integer(random, 20);
    const Integer quotient = any_integer(random, 20);
    if (divisor == 0) continue;
    const Integer largest_rest = divisor + (divisor.negative() ? 1 : -1);
    for (const Integer& rest : {Integer(0), largest_rest})
      wrong += (quotient * divisor + rest).divided(divisor) != std::pair(quotient, rest);
  }
  CHECK(wrong == 0);
}

// The values are Python's.
TEST_CASE("an Integer of hundreds of bits") {
  Integer factorial = 1;
  for (int n = 2; n <= 100; ++n) factorial = factorial * n;
  CHECK(factorial.bit_width() == 525);
  CHECK(factorial.to_double() == 9.332621544394415e+157);
  CHECK(factorial.divided(1'000'000'007).second == 437918130);
  CHECK((-factorial).divided(two_to(61) - 1).second == 1756453306364176496);
  CHECK((-factorial >> 470) == -30612985983424369);
  CHECK(factorial.to_string() == "about 9.33262e+157");
  CHECK((-(two_to(64) - 1)).to_string() == "-18446744073709551615");
  CHECK(Integer(INT64_MIN) == -two_to(63));
  CHECK(-Integer(0) == 0);
  CHECK(Integer(0).bit_width() == 0);
}

TEST_CASE("an Integer fits a dtype up to its limits") {
  for (const DTypeFacts& facts : dtype_table) {
    if (facts.kind == 'f') continue;
    INFO(facts.name);
    const std::uint64_t bits = 8 * facts.size;
    const std::uint64_t ones = UINT64_MAX >> (64 - bits);
    const bool has_sign = facts.kind == 'i';
    const Integer lowest = has_sign ? -two_to(bits - 1) : 0;
    const Integer highest = lowest + ones;
    CHECK(lowest.to_bits(facts.dtype) == (has_sign ? ones / 2 + 1 : 0));
    CHECK(highest.to_bits(facts.dtype) == (has_sign ? ones / 2 : ones));
    CHECK_FALSE((lowest - 1).to_bits(facts.dtype));
    CHECK_FALSE((highest + 1).to_bits(facts.dtype));
  }
}

TEST_CASE("an Integer becomes the nearest float, and a float the Integer below it") {
  const FloatFormat half(DType::Float16);
  CHECK(Integer(65519).to_float(half) == 0x7bff);
  CHECK(Integer(-65520).to_float(half) == 0xfc00);
  CHECK(Integer(1).to_float(half, 0, -3) == 0xb555);
  CHECK(Integer(1).to_float(half, -25) == 0);
  CHECK((two_to(200) + 1).to_float(half, -25, two_to(200)) == 1);
  CHECK((two_to(1024) - two_to(970) - 1).to_double() == std::numeric_limits<double>::max());
  CHECK(std::isinf((two_to(1024) - two_to(970)).to_double()));

  CHECK(Integer::floor_of(2.5) == 2);
  CHECK(Integer::floor_of(-2.5) == -3);
  CHECK(Integer::floor_of(-0.0) == 0);
  CHECK(Integer::floor_of(-0x1p-1074) == -1);
  CHECK(Integer::floor_of(-0x3p1000) == two_to(1000) * -3);
}

TEST_CASE("an Integer's root is the processor's, where a float holds the square") {
  std::mt19937_64 random(3);
  int wrong = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const std::uint64_t square = random() >> (11 + trial % 53);
    const int exponent = 2 * (static_cast<int>(random() % 900) - 450);
    const Integer factor = any_integer(random, 8) & (two_to(200) - 1) | 1;
    const double root = std::sqrt(std::ldexp(static_cast<double>(square), exponent));
    wrong += (factor * square).root_to_float(FloatFormat(DType::Float64), exponent, factor) !=
             std::bit_cast<std::uint64_t>(root);
    const std::uint64_t narrow = square & 0xffffff;
    wrong += Integer(narrow).root_to_float(FloatFormat(DType::Float32), 0, 1) !=
             std::bit_cast<std::uint32_t>(std::sqrt(static_cast<float>(narrow)));
  }
  CHECK(wrong == 0);
}

// From 2048 on, float16 has only even numbers. 2048 is 0x6800.
TEST_CASE("a root on a tie goes to even, and the least hair decides it") {
  const FloatFormat half(DType::Float16);
  const Integer fine = two_to(300);
  CHECK(Integer(2049 * 2049).root_to_float(half, 0, 1) == 0x6800);
  CHECK(Integer(2051 * 2051).root_to_float(half, 0, 1) == 0x6802);
  CHECK((fine * (2049 * 2049) + 1).root_to_float(half, -300, 1) == 0x6801);
  CHECK((fine * (2051 * 2051) - 1).root_to_float(half, 0, fine) == 0x6801);
  CHECK((two_to(90) * (2049 * 2049) + 1).root_to_float(half, -90, 1) == 0x6801);

  CHECK(Integer(0).root_to_float(half, 0, 3) == 0);
  CHECK(Integer(1).root_to_float(half, -50, 1) == 0);
  CHECK((fine + 1).root_to_float(half, -50, fine) == 1);
  CHECK((Integer(65520) * 65520 - 1).root_to_float(half, 0, 1) == 0x7bff);
  CHECK((Integer(65520) * 65520).root_to_float(half, 0, 1) == 0x7c00);
}

}  // namespace
}  // namespace clserve
