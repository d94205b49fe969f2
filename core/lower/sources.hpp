// From the files of kernels/ to programs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/device.hpp"
#include "model/numbers/dtype.hpp"
#include "model/plan.hpp"
#include "system/embedded.hpp"

namespace clserve {

std::span<const EmbeddedFile> kernel_files();

// These files, one after another.
std::string kernel_text(const std::vector<std::string_view>& files);

// "f32", which ends the names of a dtype's functions.
std::string suffix_of(DType dtype);

// The defines that make the macros of dtype.cl stand for this dtype, from here on.
std::string dtype_context(DType dtype, const DeviceFacts& device);

// Whether the device's own arithmetic in a float dtype (for float16, through float) gives IEEE 754's results.
bool has_native_floats(DType dtype, const DeviceFacts& device);

// For a parameter of dtype.cl's type WIDE.
ValueArgument wide_argument(std::uint64_t bits, DType dtype);

std::uint64_t largest_local(const DeviceFacts& device);

// `wanted`, or less on a device with small groups, where a kernel's own limit is often below the device's.
std::uint64_t modest_local(std::uint64_t wanted, const DeviceFacts& device);

constexpr std::uint64_t divide_rounding_up(std::uint64_t total, std::uint64_t part) {
  return (total + part - 1) / part;
}

}  // namespace clserve
