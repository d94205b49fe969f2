#include "reducers/exact_sum.hpp"

namespace clserve {

void ExactSum::add(std::int64_t value, int position) {
  const std::size_t digit = position / 32;
  const std::int64_t low = (value & 0xffffffff) << position % 32;
  const std::int64_t high = (value >> 32) << position % 32;
  digits_.at(digit + 2) += high >> 32;
  digits_[digit + 1] += (low >> 32) + (high & 0xffffffff);
  digits_[digit] += low & 0xffffffff;
  if (++additions_ % (1 << 28) == 0) carry();
}

void ExactSum::add_product(std::uint64_t left, std::uint64_t right, int position, bool negative) {
  constexpr int part_bits = 31;
  constexpr std::uint64_t part = (std::uint64_t{1} << part_bits) - 1;
  for (; left != 0; left >>= part_bits, position += part_bits) {
    int at = position;
    for (std::uint64_t rest = right; rest != 0; rest >>= part_bits, at += part_bits) {
      const auto product = static_cast<std::int64_t>((left & part) * (rest & part));
      add(negative ? -product : product, at);
    }
  }
}

void ExactSum::carry() {
  for (std::size_t i = 0; i + 1 < digits_.size(); ++i) {
    digits_[i + 1] += digits_[i] >> 32;
    digits_[i] &= 0xffffffff;
  }
}

Integer ExactSum::total() const {
  ExactSum carried = *this;
  carried.carry();
  Limbs words(digits_.size());
  std::ranges::copy(carried.digits_, words.begin());
  return Integer::of_words(std::move(words));
}

}  // namespace clserve
