#include "custom/binding/limits.hpp"

#include <algorithm>

#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

// Drivers count work-groups in 32 bits.
constexpr std::uint64_t most_work_groups = 0xffff'ffff;

std::uint64_t most_work_items(const DeviceFacts& device) {
  const bool narrow = device.address_bits < 64 || sizeof(std::size_t) < 8;
  return narrow ? 0xffff'ffff : std::uint64_t{1} << 44;
}

std::string extent_text(const Extent& extent) {
  return extent.size() == 1 ? std::to_string(extent[0]) : clserve::to_string(extent);
}

std::uint64_t next_multiple(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

void check_global(const Extent& global, const DeviceFacts& device) {
  const std::uint64_t items = count_of(global);
  if (items > 0 && items <= most_work_items(device)) return;
  throw invalid("global", str::format("`global` is {}, but one launch takes from 1 to {} work-items.",
                                      extent_text(global), most_work_items(device)));
}

void check_local(const Geometry& geometry, const DeviceFacts& device) {
  const Extent& local = geometry.local;
  if (local.size() != geometry.global.size()) {
    throw invalid("local",
                  str::format("`local` is {} and `global` is {}. Give both the same number of dimensions.",
                              extent_text(local), extent_text(geometry.global)));
  }
  if (count_of(local) == 0 || count_of(local) > device.max_work_group_size) {
    throw invalid("local", str::format("`local` is {}, but a work-group on {} has from 1 to {} work-items.",
                                       extent_text(local), device.name, device.max_work_group_size));
  }
  for (std::size_t i = 0; i < std::min(local.size(), device.max_work_item_sizes.size()); ++i) {
    if (local[i] <= device.max_work_item_sizes[i]) continue;
    throw invalid("local", str::format("`local` is {}, but {} allows at most {} in dimension {}.",
                                       extent_text(local), device.name, device.max_work_item_sizes[i], i));
  }
}

Extent required_local_for(const Geometry& wanted, const KernelInfo& kernel) {
  Extent required = kernel.required_local;
  while (required.size() > wanted.global.size() && required.back() == 1) required.pop_back();
  const std::string demand = str::format("The kernel {} has a reqd_work_group_size of {}",
                                         str::quote(kernel.name), clserve::to_string(kernel.required_local));
  if (required.size() != wanted.global.size()) {
    throw invalid("global", str::format("{}, so `global` needs {} dimensions.", demand, required.size()));
  }
  if (!wanted.local.empty() && wanted.local != required) {
    throw invalid("local", str::format("{}, but `local` is {}. Leave `local` out, or make it {}.", demand,
                                       extent_text(wanted.local), extent_text(required)));
  }
  return required;
}

void check_offset(const Geometry& geometry, const DeviceFacts& device) {
  const Extent& offset = geometry.offset;
  if (!offset.empty() && offset.size() != geometry.global.size()) {
    throw invalid("offset",
                  str::format("`offset` is {} and `global` is {}. Give both the same number of dimensions.",
                              extent_text(offset), extent_text(geometry.global)));
  }
  for (std::size_t i = 0; i < offset.size(); ++i) {
    if (offset[i] <= most_work_items(device) - geometry.global[i]) continue;
    throw invalid("offset",
                  str::format("`offset` and `global` may add up to at most {}.", most_work_items(device)));
  }
}

}  // namespace

Geometry fit_to_device(Geometry wanted, bool round_up, const DeviceFacts& device) {
  check_global(wanted.global, device);
  check_offset(wanted, device);
  if (wanted.local.empty()) return wanted;
  check_local(wanted, device);
  Extent rounded(wanted.global.size());
  std::ranges::transform(wanted.global, wanted.local, rounded.begin(), next_multiple);
  if (rounded != wanted.global && !round_up) {
    throw invalid("global",
                  str::format("`global` is {}, which the work-group size {} does not divide. Change "
                              "either, or set `round_up` to launch {} if the kernel checks its bounds.",
                              extent_text(wanted.global), extent_text(wanted.local), extent_text(rounded)));
  }
  check_global(rounded, device);
  if (count_of(rounded) / count_of(wanted.local) > most_work_groups) {
    throw invalid("global",
                  str::format("One launch takes at most {} work-groups. Lower `global`, or raise `local`.",
                              most_work_groups));
  }
  wanted.global = std::move(rounded);
  check_offset(wanted, device);
  return wanted;
}

Geometry fit_to_kernel(Geometry wanted, bool round_up, const KernelInfo& kernel, const DeviceFacts& device) {
  if (!kernel.required_local.empty()) wanted.local = required_local_for(wanted, kernel);
  Geometry geometry = fit_to_device(std::move(wanted), round_up, device);
  if (within_kernel_limit(geometry.local, kernel, device)) return geometry;
  throw invalid("local",
                str::format("`local` is {}, but the kernel {} can have at most {} work-items in a group "
                            "on {}.",
                            extent_text(geometry.local), str::quote(kernel.name), kernel.max_work_group_size,
                            device.name));
}

bool within_kernel_limit(const Extent& local, const KernelInfo& kernel, const DeviceFacts& device) {
  // NVIDIA's driver can report 256 for a kernel that launches with 1024, so there the launch decides.
  const bool understated = kernel.max_work_group_size == 256 && device.vendor.starts_with("NVIDIA");
  return understated || local.empty() || count_of(local) <= kernel.max_work_group_size;
}

void LocalMemory::add(const std::string& field, std::uint64_t bytes, std::uint64_t alignment) {
  used_ = std::max(next_multiple(used_, alignment) + bytes, bytes);  // the sum may wrap
  if (used_ <= device_.local_memory) return;
  throw invalid(
      field,
      str::format("The kernel {} needs at least {} bytes of local memory, of which it declares "
                  "{} itself, but {} has {} bytes. Use smaller local arrays.",
                  str::quote(kernel_.name), used_, kernel_.local_memory, device_.name, device_.local_memory));
}

void check_memory(const std::vector<JobBuffer>& buffers, const DeviceFacts& device) {
  std::uint64_t total = 0;
  for (const JobBuffer& buffer : buffers) {
    const std::string& field = buffer.spec->field;
    if (buffer.bytes() > device.max_allocation) {
      throw Problem(
          Code::OutOfMemory,
          str::format("`{}` takes {}, but one buffer on {} holds at most {}. Work on it in parts.", field,
                      str::byte_size(buffer.bytes()), device.name, str::byte_size(device.max_allocation)),
          field);
    }
    total += buffer.bytes();
  }
  if (total <= device.global_memory) return;
  throw Problem(Code::OutOfMemory,
                str::format("The kernel's buffers take {} together, but {} has {}. Work on them in parts.",
                            str::byte_size(total), device.name, str::byte_size(device.global_memory)),
                "args");
}

}  // namespace clserve::user_kernel
