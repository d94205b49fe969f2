#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace clserve {

// One sweep over some arrays: a formula for each element, whose values are written out or reduced.
struct Pass {
  struct Load {
    Operand array;
    View view;
    NodeId source = 0;  // loads of one array have the same
  };
  struct Term {
    Node::Kind kind = Node::Kind::Constant;
    DType dtype = DType::Float32;
    std::vector<std::size_t> inputs;  // earlier terms
    std::uint64_t value = 0;          // a Constant's bits; for a Load, which
    const Function* function = nullptr;
  };

  Shape lengths;  // at least one; axes that every load walks evenly are merged
  std::vector<Load> loads;
  std::vector<Term> terms;  // the last is the element
  std::optional<Reduction> reduction;
  std::uint64_t bytes_read = 0;
  std::size_t kept_axes = 0;          // the first ones, which tell a reduction's slices apart
  std::optional<std::size_t> factor;  // the term that a dot product multiplies the element by

  std::uint64_t count() const { return count_of(lengths); }
  std::uint64_t slices() const { return count_of({lengths.begin(), reduced_axes()}); }
  // The length of a slice.
  std::uint64_t rows() const { return count_of({reduced_axes(), lengths.end()}); }
  Shape::const_iterator reduced_axes() const {
    return lengths.begin() + static_cast<std::ptrdiff_t>(kept_axes);
  }
  // How many slices have their rows interleaved in memory, as a table's columns do; 1 for a table's rows.
  std::uint64_t interleaved_slices() const;
  // Whether it is for kernels that walk all its elements in order: a map's, or a reducer's for whole arrays.
  bool is_flat() const { return !reduction || (kept_axes == 0 && reduction->has_whole_kernel()); }
  Pass of_slice(std::uint64_t slice) const;
  DType dtype() const { return terms.back().dtype; }
  // Without its block.
  Array result() const;
  // The dtype whose size decides how many elements make a vector.
  DType lane_dtype() const;
  // Whether a device may give it other bits than the host.
  static bool is_approximate(const Term& term);
};

// The view from the element with this index in C order on.
View starting_from(View view, const Shape& lengths, std::uint64_t index);

// Of a Map or a Reduce node. `array_of` gives the arrays that it loads. What is the same in every element
// becomes a constant.
Pass pass_of(const Graph& graph, NodeId id, const std::function<Operand(NodeId)>& array_of);

}  // namespace clserve
