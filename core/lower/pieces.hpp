#pragma once

#include "lower/pass.hpp"

namespace clserve {

// The elements that one plan works on: some slices that follow each other, and some such rows of each.
struct Piece {
  std::uint64_t first = 0;  // in the pass's order
  Shape lengths;            // as many as the pass has
  std::uint64_t slices = 1;

  std::uint64_t count() const { return count_of(lengths); }
  std::uint64_t rows() const { return count() / slices; }
};

// What a reduction by axis asks of its pieces.
struct PieceLimits {
  std::uint64_t cost = 0;  // of an element, beside the formula's
  std::uint64_t slices = UINT64_MAX;
  std::uint64_t unfinished_slices = UINT64_MAX;  // in a piece that has only some of their rows; may be 0
};

// Cuts a pass into as few pieces as the device's memory, 32-bit indices and a watchdog allow. Where each
// array is read in order, they start on page boundaries, and at the same places for every op.
class Pieces {
 public:
  Pieces(const Pass& pass, const DeviceFacts& device, const PieceLimits& limits = {});

  // Nothing past the last element.
  std::optional<Piece> starting_at(std::uint64_t first) const;
  // The same slices' next rows, or else the next slices.
  std::optional<Piece> after(const Piece& piece) const;
  std::uint64_t first_slice(const Piece& piece) const { return piece.first / count_of(reduced_); }
  std::uint64_t first_row(const Piece& piece) const { return piece.first % count_of(reduced_); }
  bool ends_its_slices(const Piece& piece) const {
    return first_row(piece) + piece.rows() == count_of(reduced_);
  }
  // The most bytes of one buffer.
  std::uint64_t buffer_limit() const { return buffer_limit_; }

 private:
  void allow(std::uint64_t elements, const Pass& pass, const PieceLimits& limits);
  bool spans_fit(const Pass& pass) const;

  Shape kept_;
  Shape reduced_;
  std::uint64_t buffer_limit_ = 0;
  std::uint64_t most_slices_ = 1;
  std::uint64_t most_rows_ = 1;
};

// The part of an array that a view reaches, from a page boundary on.
struct Span {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  bool fits(DType dtype, std::uint64_t bytes) const;
};
Span span_of(const View& view, const Shape& lengths, DType dtype);

}  // namespace clserve
