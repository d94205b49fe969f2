#include "opencl/memory/allocation.hpp"

#include <sys/mman.h>

#include "opencl/error.hpp"
#include "system/str.hpp"

namespace clserve::cl {
namespace {

constexpr std::uint64_t smallest_own_mapping = 256 << 10;
constexpr std::size_t smallest_page = 4096;

// Huge pages, where the system has them, are quicker both to get and to stream through.
std::shared_ptr<void> touched_pages(std::size_t bytes) {
  void* pages = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) {
    throw Problem(Code::OutOfMemory,
                  str::format("The system refused {} of memory for a buffer. Use smaller arrays.",
                              str::byte_size(bytes)));
  }
  ::madvise(pages, bytes, MADV_HUGEPAGE);
  // Or saving a program would have each page copied at its next write.
  ::madvise(pages, bytes, MADV_DONTFORK);
  for (std::size_t at = 0; at < bytes; at += smallest_page) static_cast<volatile char*>(pages)[at] = 0;
  return {pages, [bytes](void* mapped) { ::munmap(mapped, bytes); }};
}

// GPUs allocate at first use. Nothing else is queued then, so a lack of "resources" is one of memory.
void use_once(const Device& device, cl_mem buffer, std::uint64_t bytes) {
  try {
    wait_for(device.write({buffer}, "", 1));
  } catch (Problem& problem) {
    if (problem.opencl_error == error_name(CL_OUT_OF_RESOURCES)) {
      problem.code = Code::OutOfMemory;
      problem.detail = str::format("The device has no room for a buffer of {} ({}). Use smaller arrays.",
                                   str::byte_size(bytes), problem.opencl_error);
    }
    throw;
  }
}

}  // namespace

Allocation Allocation::fresh(const Device& device, std::uint64_t bytes) {
  const Transport transport = device.transport();
  if (transport == Transport::InPlace) {
    if (bytes < smallest_own_mapping || bytes > device.facts.max_allocation) {
      return {bytes, nullptr, device.create_buffer(CL_MEM_READ_WRITE, bytes)};
    }
    const std::shared_ptr<void> pages = touched_pages(bytes);
    return {bytes, pages, device.create_buffer(CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, pages.get())};
  }
  const cl_mem_flags where = transport == Transport::Mapped ? CL_MEM_ALLOC_HOST_PTR : 0;
  MemHandle buffer = device.create_buffer(CL_MEM_READ_WRITE | where, bytes);
  use_once(device, buffer.get(), bytes);
  return {bytes, nullptr, std::move(buffer)};
}

bool Allocation::can_borrow(const Device& device, const Block& block, std::uint64_t offset) {
  return device.transport() == Transport::InPlace && block.shared() &&
         (block.backing()->start + offset) % device.alignment == 0;
}

Allocation Allocation::borrow(const Device& device, const BlockPtr& block, std::uint64_t offset,
                              std::uint64_t bytes, cl_mem_flags access) {
  const std::shared_ptr<char> pages = block->part(offset, bytes);
  if (!block->on_disk()) block->prefault(offset, bytes);  // see Transfers::read_in
  return {bytes, pages, device.create_buffer(access | CL_MEM_USE_HOST_PTR, bytes, pages.get())};
}

}  // namespace clserve::cl
