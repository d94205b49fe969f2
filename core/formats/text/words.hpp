// Scanning text eight bytes at a time. A loop over single bytes guesses wrong at the end of nearly every
// number, and that costs more than all the rest of reading it.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace clserve::words {

constexpr std::uint64_t each_byte(char byte) {
  return 0x0101010101010101U * static_cast<unsigned char>(byte);
}

// The eight bytes at `place`, the first in the low end. Those past `end` read as line ends.
inline std::uint64_t load(const char* place, const char* end) {
  std::uint64_t word = each_byte('\n');
  if (end - place >= 8) [[likely]] {
    std::memcpy(&word, place, 8);
  } else {
    for (const char* byte = end; byte != place;) word = word << 8 | static_cast<unsigned char>(*--byte);
  }
  return word;
}

// The index of the first byte that is not zero; 8 if there is none.
constexpr int first_flag(std::uint64_t flags) { return std::countr_zero(flags) / 8; }

// These flag the first byte of their kind for certain, and none before it.

constexpr std::uint64_t equal_to(std::uint64_t word, char byte) {
  const std::uint64_t differences = word ^ each_byte(byte);
  return (differences - each_byte(1)) & ~differences & each_byte('\x80');
}

constexpr std::uint64_t not_digits(std::uint64_t word) {
  const std::uint64_t values = word ^ each_byte('0');
  return ((values + each_byte(0x76)) | values) & each_byte('\x80');
}

// The first place from `place` on whose byte `flags` marks. It must mark line ends.
template <class Flags>
[[gnu::always_inline]] inline const char* find(const char* place, const char* end, Flags flags) {
  for (;; place += 8) {
    if (const std::uint64_t found = flags(load(place, end))) return place + first_flag(found);
  }
}

inline const char* past_digits(const char* place, const char* end) {
  return find(place, end, [](std::uint64_t word) { return not_digits(word); });
}

// What must lie ahead of not_digit_bits' place, for it and for a word at any bit that it gives.
inline constexpr int bytes_to_spare = 32;

// A bit for each of the sixteen bytes at `place` that is no digit, and all higher bits. Finding the parts of
// a number in these is quicker than one search after another, each of which must wait for the last.
inline std::uint32_t not_digit_bits(const char* place) {
  const auto gathered = [](std::uint64_t word) {
    return static_cast<std::uint32_t>(not_digits(word) * 0x0002040810204081 >> 56);
  };
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  std::memcpy(&low, place, 8);
  std::memcpy(&high, place + 8, 8);
  return gathered(low) | gathered(high) << 8 | 0xFFFF'0000;
}

// The value of the first `count` bytes, which are one to eight digits.
constexpr std::uint32_t value_of_digits(std::uint64_t word, int count) {
  word = (word & each_byte(0x0F)) << (64 - 8 * count);
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<std::uint32_t>(word * 10000 + (word >> 32));
}

}  // namespace clserve::words
