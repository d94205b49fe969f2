#include "formats/outline.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "model/numbers/element.hpp"

namespace clserve {
namespace {

class OutlineTile {
 public:
  void add(double value) {
    if (!std::isfinite(value)) {
      ++gaps_;
      return;
    }
    least_ = std::min(least_, value);
    greatest_ = std::max(greatest_, value);
    sum_ += value;
    scaled_sum_ += value * scale;
    ++finite_;
  }

  std::array<double, 4> numbers() const {
    const auto gaps = static_cast<double>(gaps_);
    if (finite_ == 0) return {std::nan(""), std::nan(""), std::nan(""), gaps};
    const auto count = static_cast<double>(finite_);
    const double mean = std::isfinite(sum_) ? sum_ / count : scaled_sum_ / count / scale;
    return {least_, greatest_, std::clamp(mean, least_, greatest_), gaps};
  }

 private:
  static constexpr double scale = 0x1p-64;

  double least_ = std::numeric_limits<double>::infinity();
  double greatest_ = -std::numeric_limits<double>::infinity();
  double sum_ = 0;
  double scaled_sum_ = 0;  // cannot overflow
  std::uint64_t finite_ = 0;
  std::uint64_t gaps_ = 0;
};

}  // namespace

Array outline_of(const Array& array, const Shape& tiles, Budget& budget) {
  const bool is_matrix = tiles.size() == 2;
  const std::uint64_t width = is_matrix && !array.shape.empty() ? array.shape.back() : 1;
  const std::uint64_t rows = width == 0 ? 0 : array.count() / width;
  const std::uint64_t down = std::min(tiles[0], rows);
  const std::uint64_t across = is_matrix ? std::min(tiles[1], width) : 1;
  const Shape shape = is_matrix ? Shape{down, across, 4} : Shape{down, 4};
  const std::shared_ptr<Block> block = Block::create(budget, bytes_of(DType::Float64, shape));

  BlockReader reader(*array.block);
  const std::size_t size = size_of(array.dtype);
  const auto element = [&](std::uint64_t index) {
    return nearest_double(array.dtype, read_element(array.dtype, reader.at(index * size, size), 0));
  };
  std::uint64_t written = 0;
  for (std::uint64_t band = 0; band < down; ++band) {
    std::vector<OutlineTile> line(across);
    for (std::uint64_t row = band * rows / down, end = (band + 1) * rows / down; row < end; ++row) {
      for (std::uint64_t tile = 0, column = 0; tile < across; ++tile) {
        for (const std::uint64_t past = across == width ? tile + 1 : (tile + 1) * width / across;
             column < past; ++column)
          line[tile].add(element(row * width + column));
      }
    }
    for (const OutlineTile& tile : line) {
      for (const double number : tile.numbers())
        write_element(DType::Float64, block->data(), written++, bits_of(DType::Float64, number));
    }
  }
  return {DType::Float64, shape, block};
}

}  // namespace clserve
