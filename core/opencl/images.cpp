#include "opencl/images.hpp"

#include <algorithm>

#include "opencl/error.hpp"
#include "system/str.hpp"

namespace clserve::cl {
namespace {

constexpr std::array<std::size_t, 3> image_origin{};

std::array<std::size_t, 3> region_of(const Image& image) {
  return {static_cast<std::size_t>(image.width), static_cast<std::size_t>(image.height), 1};
}

cl_channel_type channel_type_of(const Image& image) {
  switch (image.dtype) {
    case DType::Int8: return image.normalized ? CL_SNORM_INT8 : CL_SIGNED_INT8;
    case DType::Int16: return image.normalized ? CL_SNORM_INT16 : CL_SIGNED_INT16;
    case DType::Int32: return CL_SIGNED_INT32;
    case DType::UInt8: return image.normalized ? CL_UNORM_INT8 : CL_UNSIGNED_INT8;
    case DType::UInt16: return image.normalized ? CL_UNORM_INT16 : CL_UNSIGNED_INT16;
    case DType::UInt32: return CL_UNSIGNED_INT32;
    case DType::Float16: return CL_HALF_FLOAT;
    default: return CL_FLOAT;
  }
}

cl_image_format format_of(const Image& image) {
  const cl_channel_order order = image.channels == 1 ? CL_R : image.channels == 2 ? CL_RG : CL_RGBA;
  return {order, channel_type_of(image)};
}

std::vector<cl_image_format> formats_of(const Device& device) {
  const auto list = [&](cl_uint room, cl_image_format* formats, cl_uint* count) {
    check(api.GetSupportedImageFormats(device.context.get(), CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, room,
                                       formats, count),
          "clGetSupportedImageFormats");
  };
  cl_uint count = 0;
  list(0, nullptr, &count);
  std::vector<cl_image_format> formats(count);
  if (count > 0) list(count, formats.data(), nullptr);
  return formats;
}

void check_format(const Device& device, const Image& image, const std::string& field) {
  const std::vector<cl_image_format> formats = formats_of(device);
  const auto has = [&](const Image& tried) {
    return std::ranges::any_of(formats, [wanted = format_of(tried)](const cl_image_format& format) {
      return format.image_channel_order == wanted.image_channel_order &&
             format.image_channel_data_type == wanted.image_channel_data_type;
    });
  };
  if (has(image)) return;
  Image with_four = image;
  with_four.channels = 4;
  throw invalid(
      field, str::format("`{}` is an image of {} {}{}, but {} has no such format. Use 4 channels{}.", field,
                         image.channels, image.normalized ? "normalised " : "", name_of(image.dtype),
                         device.facts.name, has(with_four) ? "" : " of uint8, uint16 or float32"));
}

}  // namespace

MemHandle create_image(const Device& device, const Image& image, const std::string& field) {
  check_format(device, image, field);
  const cl_image_format format = format_of(image);
  return create<MemHandle>("clCreateImage2D", api.CreateImage2D, device.context.get(), CL_MEM_READ_WRITE,
                           &format, image.width, image.height, 0, nullptr);
}

EventHandle copy_to_image(const Device& device, cl_mem to, const Image& image, Place from) {
  cl_event event = nullptr;
  check(api.EnqueueCopyBufferToImage(device.queue.get(), from.buffer, to, from.offset, image_origin.data(),
                                     region_of(image).data(), 0, nullptr, &event),
        "clEnqueueCopyBufferToImage");
  return EventHandle(event);
}

EventHandle copy_from_image(const Device& device, Place to, cl_mem from, const Image& image) {
  cl_event event = nullptr;
  check(api.EnqueueCopyImageToBuffer(device.queue.get(), from, to.buffer, image_origin.data(),
                                     region_of(image).data(), to.offset, 0, nullptr, &event),
        "clEnqueueCopyImageToBuffer");
  return EventHandle(event);
}

cl_sampler sampler_for(const Device& device, const Sampler& sampler) {
  constexpr std::array<cl_addressing_mode, 5> modes{CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE,
                                                    CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT,
                                                    CL_ADDRESS_MIRRORED_REPEAT};
  const auto address = static_cast<unsigned>(sampler.address);
  SamplerHandle& kept =
      device.samplers[4 * address + (sampler.normalized ? 2 : 0) + (sampler.linear ? 1 : 0)];
  if (!kept) {
    kept =
        create<SamplerHandle>("clCreateSampler", api.CreateSampler, device.context.get(), sampler.normalized,
                              modes.at(address), sampler.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
  }
  return kept.get();
}

}  // namespace clserve::cl
