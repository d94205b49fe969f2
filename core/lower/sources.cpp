#include "lower/sources.hpp"

#include <algorithm>
#include <stdexcept>

#include "system/str.hpp"

namespace clserve {
namespace {

std::string_view kernel_file(std::string_view name) {
  for (const EmbeddedFile& file : kernel_files()) {
    if (file.name == name) return file.content;
  }
  throw std::logic_error(str::format("there is no kernels/{}", name));
}

}  // namespace

std::string kernel_text(const std::vector<std::string_view>& files) {
  std::string text;
  for (const std::string_view name : files) text += kernel_file(name);
  return text;
}

std::string suffix_of(DType dtype) { return str::format("{}{}", facts_of(dtype).kind, 8 * size_of(dtype)); }

std::string dtype_context(DType dtype, const DeviceFacts& device) {
  const bool native = has_native_floats(dtype, device);
  std::string text =
      native && dtype == DType::Float64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "";
  const auto define = [&](std::string_view name, const auto& value) {
    text += str::format("#undef {0}\n#define {0} {1}\n", name, value);
  };
  define("SUFFIX", "_" + suffix_of(dtype));
  define("TYPE", facts_of(dtype).opencl_name);
  define("BITS", 8 * size_of(dtype));
  define("IS_FLOAT", int{is_float(dtype)});
  define("IS_SIGNED", int{is_signed(dtype)});
  define("NATIVE_FLOATS", int{native});
  return text;
}

bool has_native_floats(DType dtype, const DeviceFacts& device) {
  if (dtype == DType::Float64) return device.fp64;
  // An embedded device may round towards zero, lose a zero's sign, lack NaNs and flush float16's denormals.
  if (device.embedded) return false;
  return dtype == DType::Float16 || (dtype == DType::Float32 && device.float32_denormals);
}

ValueArgument wide_argument(std::uint64_t bits, DType dtype) {
  return size_of(dtype) == 8 ? by_value(bits) : by_value(static_cast<std::uint32_t>(bits));
}

std::uint64_t largest_local(const DeviceFacts& device) {
  if (device.max_work_item_sizes.empty()) return device.max_work_group_size;
  return std::min(device.max_work_group_size, device.max_work_item_sizes.front());
}

std::uint64_t modest_local(std::uint64_t wanted, const DeviceFacts& device) {
  const std::uint64_t largest = largest_local(device);
  return std::min({wanted, largest, std::max<std::uint64_t>(largest / 2, 64)});
}

}  // namespace clserve
