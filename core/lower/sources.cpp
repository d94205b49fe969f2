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
  return str::format(
      "{}#undef SUFFIX\n#define SUFFIX _{}\n#undef TYPE\n#define TYPE {}\n#undef BITS\n#define BITS {}\n"
      "#undef IS_FLOAT\n#define IS_FLOAT {:d}\n#undef IS_SIGNED\n#define IS_SIGNED {:d}\n"
      "#undef NATIVE_FLOATS\n#define NATIVE_FLOATS {:d}\n",
      native && dtype == DType::Float64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
      suffix_of(dtype), facts_of(dtype).opencl_name, 8 * size_of(dtype), is_float(dtype), is_signed(dtype),
      native);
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
