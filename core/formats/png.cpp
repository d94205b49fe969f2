#include "formats/png.hpp"

#include <algorithm>
#include <limits>
#include <new>

#include "model/numbers/element.hpp"
#include "model/problem.hpp"
#include "system/str.hpp"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
// Where memory runs out it only asserts, and would then write past its buffer.
#define STBIW_ASSERT(holds) ((holds) ? void() : throw std::bad_alloc())
#include <stb/stb_image_write.h>

namespace clserve {
namespace {

// The encoder counts in `int`, and libpng reads no longer side.
constexpr std::uint64_t most_picture_samples = 1 << 28;
constexpr std::uint64_t longest_picture_side = 1'000'000;

void check_picture_shape(const Shape& shape) {
  const bool has_channels = shape.size() == 3 && (shape[2] == 1 || shape[2] == 3 || shape[2] == 4);
  if ((shape.size() != 2 && !has_channels) || count_of(shape) == 0) {
    throw invalid(
        "format",
        str::format(
            "A PNG needs the shape [height, width], or [height, width, channels] with 1, 3 or 4 channels, "
            "and at least one pixel. This array has {}. Give the output such a shape, as in \"out\": "
            "[480, 640] or reshape(x, (480, 640)), or ask for format=npy.",
            to_string(shape)));
  }
  if (count_of(shape) > most_picture_samples || std::max(shape[0], shape[1]) > longest_picture_side) {
    throw invalid(
        "format",
        str::format("A PNG may have {} values, and {} pixels on a side, but this array has the shape {}. "
                    "Thin it with an expression such as x[::4, ::4], or ask for format=npy.",
                    most_picture_samples, longest_picture_side, to_string(shape)));
  }
}

// Of the way from `least` to `greatest`. Large integers would lose their differences in doubles.
double fraction_between(std::uint64_t value, std::uint64_t least, std::uint64_t greatest) {
  return static_cast<double>(value - least) / static_cast<double>(greatest - least);
}

double fraction_between(double value, double least, double greatest) {
  const double scale = std::isinf(greatest - least) ? 0.5 : 1;
  return (value * scale - least * scale) / (greatest * scale - least * scale);
}

template <class T, class Read>
std::string scaled_to_bytes(std::uint64_t count, Read read) {
  T least = std::numeric_limits<T>::max();
  T greatest = std::numeric_limits<T>::lowest();
  for (std::uint64_t i = 0; i < count; ++i) {
    const T value = read(i);
    if (!std::isfinite(value)) continue;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  std::string samples(count, '\0');
  for (std::uint64_t i = 0; i < count; ++i) {
    const T value = read(i);
    const double fraction = std::isinf(value) ? value > 0
                            : value > least   ? fraction_between(value, least, greatest)
                                              : 0;
    samples[i] = static_cast<char>(std::lround(255 * fraction));
  }
  return samples;
}

std::string scaled_samples(const Array& array) {
  const DType dtype = array.dtype;
  const auto bits = [dtype, elements = array.block->data()](std::uint64_t i) {
    return read_element(dtype, elements, i);
  };
  if (is_float(dtype))
    return scaled_to_bytes<double>(array.count(), [&](std::uint64_t i) { return real_of(dtype, bits(i)); });
  // With its sign bit flipped, a signed integer is unsigned, and as far from the others as before.
  return scaled_to_bytes<std::uint64_t>(array.count(),
                                        [&](std::uint64_t i) { return bits(i) ^ sign_bit(dtype); });
}

}  // namespace

Array png_of(const Array& array, Budget& budget) {
  const Shape& shape = array.shape;
  check_picture_shape(shape);
  // The samples, their filtered copy, and a compressed one that grows by doubling.
  const Budget::Lease working_room = budget.take(4 * array.count());
  const std::string scaled = array.dtype == DType::UInt8 ? "" : scaled_samples(array);
  const char* samples = scaled.empty() ? array.block->data() : scaled.data();
  int size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> file(
      stbi_write_png_to_mem(reinterpret_cast<const unsigned char*>(samples), 0, static_cast<int>(shape[1]),
                            static_cast<int>(shape[0]), shape.size() == 2 ? 1 : static_cast<int>(shape[2]),
                            &size),
      std::free);
  if (!file) throw std::bad_alloc();
  const std::shared_ptr<Block> block = Block::create_for_overwrite(budget, size);
  std::memcpy(block->data(), file.get(), size);
  return {DType::UInt8, {block->size()}, block};
}

}  // namespace clserve
