#pragma once

#include <array>
#include <cstdint>

#include "model/numbers/integer.hpp"

namespace clserve {

// Adds up integers, wide enough for any sum of products of float64s, much quicker than Integer would.
class ExactSum {
 public:
  // Adds value * 2^position.
  void add(std::int64_t value, int position);
  // Adds left * right * 2^position, or takes it away.
  void add_product(std::uint64_t left, std::uint64_t right, int position, bool negative);
  Integer total() const;

 private:
  void carry();

  std::array<std::int64_t, 138> digits_{};  // of 32 bits, with their carries still in them
  std::uint32_t additions_ = 0;
};

}  // namespace clserve
