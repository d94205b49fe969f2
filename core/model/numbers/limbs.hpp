#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace clserve {

// A vector of 32-bit words that allocates only for more than four. A loop's formulas make millions of small
// integers.
class Limbs {
 public:
  Limbs() = default;
  explicit Limbs(std::size_t count) { resize(count); }

  std::size_t size() const { return many_.empty() ? few_count_ : many_.size(); }
  bool empty() const { return size() == 0; }
  std::uint32_t* begin() { return many_.empty() ? few_.data() : many_.data(); }
  const std::uint32_t* begin() const { return many_.empty() ? few_.data() : many_.data(); }
  std::uint32_t* end() { return begin() + size(); }
  const std::uint32_t* end() const { return begin() + size(); }
  std::uint32_t& operator[](std::size_t index) { return begin()[index]; }
  std::uint32_t operator[](std::size_t index) const { return begin()[index]; }
  std::uint32_t back() const { return end()[-1]; }
  bool operator==(const Limbs& other) const { return std::ranges::equal(*this, other); }

  // New words are 0.
  void resize(std::size_t count) {
    if (many_.empty() && count <= few_.size()) {
      while (few_count_ > count) few_[--few_count_] = 0;
      few_count_ = count;
      return;
    }
    if (many_.empty()) many_.assign(few_.begin(), few_.end());
    many_.resize(count);
    few_ = {};
    few_count_ = 0;
  }

 private:
  std::array<std::uint32_t, 4> few_{};  // 0 past the count
  std::uint32_t few_count_ = 0;
  std::vector<std::uint32_t> many_;
};

}  // namespace clserve
