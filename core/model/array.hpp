#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/columns.hpp"
#include "model/memory/block.hpp"
#include "model/numbers/dtype.hpp"

namespace clserve {

// Lengths by dimension, outermost first. A single number has none.
using Shape = std::vector<std::uint64_t>;

// Both saturate at the largest uint64, which no budget admits.
std::uint64_t count_of(const Shape& shape);
std::uint64_t bytes_of(DType dtype, const Shape& shape);

// "[2, 3]"
std::string to_string(const Shape& shape);

// Little-endian values in C order. An array never changes, so copies of it share their block.
struct Array {
  DType dtype = DType::Float32;
  Shape shape;
  BlockPtr block;
  Columns columns;

  std::uint64_t count() const { return count_of(shape); }
};

}  // namespace clserve
