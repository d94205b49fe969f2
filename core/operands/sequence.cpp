#include "operands/sequence.hpp"

#include <bit>

#include "formats/text/numerals.hpp"
#include "model/problem.hpp"
#include "operands/float_range.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

Problem range_outgrows(const Generator& range, std::uint64_t index, DType dtype, const std::string& field) {
  return invalid(field,
                 str::format("Element {} of {}, the range from {} in steps of {}, does not fit {}. Make "
                             "the range shorter, or set a wider dtype.",
                             index, field, range.start, range.step, name_of(dtype)));
}

Sequence bind_float_range(const Generator& range, DType dtype, const std::string& field) {
  const FloatFormat format(dtype);
  const auto finite = [&](const std::string& numeral, const std::string& name) {
    const std::uint64_t bits = to_bits(numeral, dtype, name);
    if (!format.is_finite(bits)) throw invalid(name, str::format("{} must be a finite number.", name));
    return bits;
  };
  const Sequence sequence{range.kind, finite(range.start, field + ".start"),
                          finite(range.step, field + ".step")};

  const FloatRange values(dtype, sequence.start, sequence.step);
  const auto fits = [&](std::uint64_t index) { return format.is_finite(values.element(index)); };
  if (range.n == 0 || fits(range.n - 1)) return sequence;
  std::uint64_t last_fitting = 0;
  for (std::uint64_t leap = Sequence::longest / 2; leap > 0; leap /= 2) {
    if (fits(last_fitting + leap)) last_fitting += leap;
  }
  throw range_outgrows(range, last_fitting + 1, dtype, field);
}

// The step is not bound by the dtype: an unsigned range may count down.
Sequence bind_integer_range(const Generator& range, DType dtype, const std::string& field) {
  const std::uint64_t start = to_bits(range.start, dtype, field + ".start");
  const bool falling = range.step.starts_with('-');
  const std::uint64_t step = to_bits(range.step, falling ? DType::Int64 : DType::UInt64, field + ".step");

  const std::uint64_t span = all_bits(dtype);
  const std::uint64_t above_lowest = (is_unsigned(dtype) ? start : start + span / 2 + 1) & span;
  if (step != 0 && range.n > 0) {
    const std::uint64_t steps = falling ? above_lowest / (0 - step) : (span - above_lowest) / step;
    if (range.n - 1 > steps) throw range_outgrows(range, steps + 1, dtype, field);
  }
  return {range.kind, start, step};
}

// Threefry-2x32-20. Its first word is the upper half of the result.
std::uint64_t threefry(std::uint64_t seed, std::uint64_t index) {
  constexpr std::array<int, 8> rotations{13, 15, 26, 6, 17, 29, 16, 24};
  const auto low = static_cast<std::uint32_t>(seed);
  const auto high = static_cast<std::uint32_t>(seed >> 32);
  const std::array<std::uint32_t, 3> key{low, high, low ^ high ^ 0x1BD11BDA};
  std::uint32_t x = static_cast<std::uint32_t>(index) + key[0];
  std::uint32_t y = static_cast<std::uint32_t>(index >> 32) + key[1];
#pragma GCC unroll 20
  for (std::uint32_t round = 1; round <= 20; ++round) {
    x += y;
    y = std::rotl(y, rotations[(round - 1) % 8]) ^ x;
    if (round % 4 == 0) {
      x += key[round / 4 % 3];
      y += key[(round / 4 + 1) % 3] + round / 4;
    }
  }
  return std::uint64_t{x} << 32 | y;
}

std::uint64_t random_element(std::uint64_t seed, DType dtype, std::uint64_t index) {
  const std::uint64_t bits = threefry(seed, index);
  switch (dtype) {
    case DType::Float16: return to_half(static_cast<double>(bits >> 53) * 0x1p-11).bits;
    case DType::Float32: return std::bit_cast<std::uint32_t>(static_cast<float>(bits >> 40) * 0x1p-24F);
    case DType::Float64: return std::bit_cast<std::uint64_t>(static_cast<double>(bits >> 11) * 0x1p-53);
    default: return (bits >> 32) * 100 >> 32;
  }
}

}  // namespace

Sequence bind_sequence(const Generator& generator, DType dtype, const std::string& field) {
  if (generator.n > Sequence::longest) {
    throw Problem(Code::OutOfMemory,
                  str::format("{}.n is {}, but a generated array has at most {} elements. Ask for fewer.",
                              field, generator.n, Sequence::longest),
                  field + ".n");
  }
  if (generator.kind == Generator::Kind::Random) return {generator.kind, generator.seed};
  if (generator.kind == Generator::Kind::Fill) {
    return {generator.kind, to_bits(generator.value, dtype, field + ".value")};
  }
  return is_float(dtype) ? bind_float_range(generator, dtype, field)
                         : bind_integer_range(generator, dtype, field);
}

std::function<std::uint64_t(std::uint64_t)> elements_of(const Sequence& sequence, DType dtype) {
  if (sequence.kind == Generator::Kind::Random)
    return [=](std::uint64_t index) { return random_element(sequence.start, dtype, index); };
  if (sequence.is_float_range(dtype))
    return [range = FloatRange(dtype, sequence.start, sequence.step)](std::uint64_t index) {
      return range.element(index);
    };
  return [=](std::uint64_t index) { return (sequence.start + index * sequence.step) & all_bits(dtype); };
}

}  // namespace clserve
