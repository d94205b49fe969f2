// From the files of kernels/ to programs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/device.hpp"
#include "model/dtype.hpp"
#include "model/plan.hpp"
#include "system/embedded.hpp"

namespace clserve {

std::span<const EmbeddedFile> kernel_files();

// dtype.cl and then `files`, for work-groups of `local` if that is fixed. Integer dtypes of one size share a
// program.
Program program_from(const std::vector<std::string_view>& files, const std::string& defines, DType dtype,
                     std::optional<std::uint64_t> local, const DeviceFacts& device);

// Whether the device's own arithmetic in a float dtype (for float16, through float) gives IEEE 754's results.
bool has_native_floats(DType dtype, const DeviceFacts& device);

// The unsigned dtype of the same size.
DType bits_dtype(DType dtype);

// 0 for an unsigned dtype.
std::uint64_t sign_bit(DType dtype);

// For a parameter of dtype.cl's type WIDE.
ValueArgument wide_argument(std::uint64_t bits, DType dtype);

std::uint64_t largest_local(const DeviceFacts& device);

// `wanted`, or less on a device with small groups, where a kernel's own limit is often below the device's.
std::uint64_t modest_local(std::uint64_t wanted, const DeviceFacts& device);

constexpr std::uint64_t divide_rounding_up(std::uint64_t total, std::uint64_t part) {
  return (total + part - 1) / part;
}

}  // namespace clserve
