#pragma once

#include "lower/pass.hpp"

namespace clserve {

// The elements that one plan works on. They follow each other in the pass's order.
struct Piece {
  std::uint64_t first = 0;
  Shape lengths;  // as many as the pass has

  std::uint64_t count() const { return count_of(lengths); }
};

// As few as the device's memory, 32-bit indices and a watchdog allow. Where each array is read in order, they
// start on page boundaries, and at the same places for every op.
class Pieces {
 public:
  Pieces(const Pass& pass, const DeviceFacts& device);

  // Nothing past the last element.
  std::optional<Piece> starting_at(std::uint64_t first) const;
  // The most bytes of one buffer.
  std::uint64_t buffer_limit() const { return buffer_limit_; }

 private:
  bool spans_fit(const Pass& pass) const;

  Shape lengths_;
  std::uint64_t buffer_limit_ = 0;
  std::uint64_t most_ = 0;  // elements
};

// A load's view of one piece.
View view_of_piece(const View& view, const Shape& lengths, const Piece& piece);

// The part of an array that a view reaches, from a page boundary on.
struct Span {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  bool fits(DType dtype, std::uint64_t bytes) const;
};
Span span_of(const View& view, const Shape& lengths, DType dtype);

}  // namespace clserve
