#include "ops/sources.hpp"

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

Program program_from(const std::vector<std::string_view>& files, const std::string& defines, DType dtype,
                     std::optional<std::uint64_t> local, const DeviceFacts& device) {
  Program program{.source = std::string(kernel_file("dtype.cl"))};
  for (const std::string_view name : files) program.source += kernel_file(name);
  program.options = str::format("-DBITS={} -DIS_FLOAT={:d}{}", 8 * size_of(dtype), is_float(dtype), defines);
  if (has_native_floats(dtype, device)) program.options += " -DNATIVE_FLOATS";
  // On a CPU one program serves every size.
  if (local && device.type != DeviceType::Cpu) program.options += str::format(" -DLOCAL={}", *local);
  return program;
}

bool has_native_floats(DType dtype, const DeviceFacts& device) {
  if (dtype == DType::Float64) return device.fp64;
  // An embedded device may round towards zero, lose a zero's sign, lack NaNs and flush float16's denormals.
  if (device.embedded) return false;
  return dtype == DType::Float16 || (dtype == DType::Float32 && device.float32_denormals);
}

DType bits_dtype(DType dtype) {
  return std::ranges::find_if(
             dtype_table,
             [&](const DTypeFacts& facts) { return facts.kind == 'u' && facts.size == size_of(dtype); })
      ->dtype;
}

std::uint64_t sign_bit(DType dtype) {
  return is_unsigned(dtype) ? 0 : std::uint64_t{1} << (8 * size_of(dtype) - 1);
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
