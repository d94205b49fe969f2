#include "custom/binding/images.hpp"

#include "model/numbers/element.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

std::shared_ptr<Block> with_channels(const Array& array, std::uint64_t channels, Budget& budget) {
  const std::uint64_t size = size_of(array.dtype);
  const std::uint64_t pixels = array.shape[0] * array.shape[1];
  std::shared_ptr<Block> block = Block::create(budget, pixels * channels * size);
  block->prefault(0, block->size());
  for (std::uint64_t pixel = 0; pixel < pixels; ++pixel)
    std::memcpy(block->data() + pixel * channels * size, array.block->data() + pixel * array.shape[2] * size,
                3 * size);
  return block;
}

}  // namespace

Image image_for(const Passing& passing, DType dtype, const Shape& shape, const DeviceFacts& device) {
  if (device.max_image_width == 0)
    throw passing.refusal(
        str::format("is an image, but {} has no images. Use a buffer, or another `device`.", device.name));
  const std::uint64_t channels = shape.size() == 3 ? shape[2] : 1;
  if (shape.size() < 2 || shape.size() > 3 || channels > 4 || count_of(shape) == 0) {
    throw passing.refusal(
        str::format("has the shape {}, but an image has [H, W], or [H, W, channels] with 1 to 4 channels, "
                    "and at least one pixel.",
                    clserve::to_string(shape)));
  }
  if (shape[0] > device.max_image_height || shape[1] > device.max_image_width) {
    throw passing.refusal(str::format(
        "is {} high and {} wide, but an image on {} is at most {} high and {} wide. Work on it in parts.",
        shape[0], shape[1], device.name, device.max_image_height, device.max_image_width));
  }
  if (size_of(dtype) == 8) {
    throw passing.refusal(
        str::format("is {}, which no image holds. Set `{}.dtype` to {}.", name_of(dtype), passing.spec.field,
                    is_float(dtype) ? "float32" : "uint8, or another dtype of up to 32 bits"));
  }
  const bool may_normalize = !is_float(dtype) && size_of(dtype) <= 2;
  if (passing.spec.normalized.value_or(false) && !may_normalize)
    throw passing.refusal(
        str::format("is {}, but only integers of 8 or 16 bits can be `normalized`.", name_of(dtype)));
  return {shape[1], shape[0], channels == 3 ? 4 : static_cast<std::uint32_t>(channels), dtype,
          passing.spec.normalized.value_or(may_normalize)};
}

Array with_alpha(const Array& rgb, Budget& budget) {
  const DType dtype = rgb.dtype;
  const std::shared_ptr<Block> block = with_channels(rgb, 4, budget);
  const std::uint64_t opaque = is_float(dtype) ? bits_of(dtype, 1.0) : all_bits(dtype) - sign_bit(dtype);
  for (std::uint64_t pixel = 0; pixel < rgb.shape[0] * rgb.shape[1]; ++pixel)
    write_element(dtype, block->data(), 4 * pixel + 3, opaque);
  return {dtype, {rgb.shape[0], rgb.shape[1], 4}, block};
}

Array without_alpha(const Array& rgba, Budget& budget) {
  return {rgba.dtype, {rgba.shape[0], rgba.shape[1], 3}, with_channels(rgba, 3, budget)};
}

}  // namespace clserve::user_kernel
