#include "model/array.hpp"

#include <bit>

#include "system/str.hpp"

namespace clserve {
namespace {

static_assert(std::endian::native == std::endian::little);

std::uint64_t saturating_product(std::uint64_t left, std::uint64_t right) {
  std::uint64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? std::numeric_limits<std::uint64_t>::max() : product;
}

}  // namespace

std::uint64_t count_of(const Shape& shape) {
  std::uint64_t count = 1;
  for (const std::uint64_t length : shape) count = saturating_product(count, length);
  return count;
}

std::uint64_t bytes_of(DType dtype, const Shape& shape) {
  return saturating_product(count_of(shape), size_of(dtype));
}

std::string to_string(const Shape& shape) {
  std::vector<std::string> lengths;
  lengths.reserve(shape.size());
  for (const std::uint64_t length : shape) lengths.push_back(std::to_string(length));
  return "[" + str::join(lengths) + "]";
}

}  // namespace clserve
