// The posed device's memory: limited, dirty when new, and with its traffic written to a trace.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <vector>

#include "driver.hpp"

namespace test_driver {
namespace {

std::atomic<std::uint64_t> allocated = 0;

struct Mapping {
  const char* start;
  std::size_t bytes;
};
std::mutex mappings_mutex;
std::vector<Mapping> mappings;

void trace(const char* what, std::size_t bytes) {
  static std::FILE* const file = std::fopen(setting("OCL_TEST_TRACE").c_str(), "ae");
  if (!file) return;
  std::fprintf(file, "%s %zu\n", what, bytes);
  std::fflush(file);
}

bool is_pinned(const void* address) {
  const std::lock_guard lock(mappings_mutex);
  return std::any_of(mappings.begin(), mappings.end(), [&](const Mapping& mapping) {
    return address >= mapping.start && address < mapping.start + mapping.bytes;
  });
}

void give_back(cl_mem /*buffer*/, void* counted) {
  const auto* bytes = static_cast<std::size_t*>(counted);
  allocated -= *bytes;
  trace("release", *bytes);
  delete bytes;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* host, cl_int* status) {
  trace(flags & CL_MEM_USE_HOST_PTR ? "borrow" : "allocate", bytes);
  const bool on_host = !pose().unified_memory && flags & CL_MEM_ALLOC_HOST_PTR;
  if (!pose() || on_host) return real.clCreateBuffer(context, flags, bytes, host, status);

  const bool fits = allocated + bytes + number_setting("OCL_TEST_MEMORY_TAKEN") <= pose().global_memory;
  if (bytes > pose().max_allocation || !fits) {
    *status = bytes > pose().max_allocation ? CL_INVALID_BUFFER_SIZE : CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  // A GPU would copy what it is lent, and its new memory holds whatever was there.
  std::vector<char> dirt(host ? 0 : bytes, '\xcd');
  cl_mem buffer = real.clCreateBuffer(context, (flags & ~CL_MEM_USE_HOST_PTR) | CL_MEM_COPY_HOST_PTR, bytes,
                                      host ? host : dirt.data(), status);
  if (buffer) {
    allocated += bytes;
    real.clSetMemObjectDestructorCallback(buffer, give_back, new std::size_t(bytes));
  }
  return buffer;
}

cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, std::size_t offset,
                    std::size_t bytes, const void* from, cl_uint waits, const cl_event* wait_list,
                    cl_event* event) {
  trace(is_pinned(from) ? "write-pinned" : "write", bytes);
  return real.clEnqueueWriteBuffer(queue, buffer, blocking, offset, bytes, from, waits, wait_list, event);
}

cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, std::size_t offset,
                   std::size_t bytes, void* to, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  trace(is_pinned(to) ? "read-pinned" : "read", bytes);
  return real.clEnqueueReadBuffer(queue, buffer, blocking, offset, bytes, to, waits, wait_list, event);
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 std::size_t offset, std::size_t bytes, cl_uint waits, const cl_event* wait_list,
                 cl_event* event, cl_int* status) {
  if (pose().ancient && flags & CL_MAP_WRITE_INVALIDATE_REGION) {
    *status = CL_INVALID_VALUE;
    return nullptr;
  }
  trace(flags == CL_MAP_READ ? "map-read" : "map-write", bytes);
  void* mapped =
      real.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, bytes, waits, wait_list, event, status);
  const std::lock_guard lock(mappings_mutex);
  if (mapped) mappings.push_back({static_cast<char*>(mapped), bytes});
  return mapped;
}

cl_int unmap(cl_command_queue queue, cl_mem buffer, void* mapped, cl_uint waits, const cl_event* wait_list,
             cl_event* event) {
  const std::lock_guard lock(mappings_mutex);
  std::erase_if(mappings, [&](const Mapping& mapping) { return mapping.start == mapped; });
  return real.clEnqueueUnmapMemObject(queue, buffer, mapped, waits, wait_list, event);
}

}  // namespace

void wrap_memory(cl_icd_dispatch& table) {
  table.clCreateBuffer = create_buffer;
  table.clEnqueueWriteBuffer = write_buffer;
  table.clEnqueueReadBuffer = read_buffer;
  table.clEnqueueMapBuffer = map_buffer;
  table.clEnqueueUnmapMemObject = unmap;
}

}  // namespace test_driver
