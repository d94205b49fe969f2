#include "opencl/device.hpp"

#include <CL/cl_ext.h>

#include <cstdio>

#include "opencl/error.hpp"
#include "system/files.hpp"
#include "system/str.hpp"

namespace clserve::cl {
namespace {

// Mali prints nothing by itself.
void CL_CALLBACK print_for_mali(const char* text, std::size_t length, std::size_t /*complete*/,
                                void* /*user*/) {
  std::fwrite(text, 1, length, stdout);
}

void check_ran(cl_int status) {
  if (status == CL_SUCCESS) return;
  if (is_shortage(status)) throw QueueFailure(failure_of(status, "A queued command"));
  throw QueueFailure(problem_with(
      status, Code::Crashed,
      str::format("The device reported a fault ({}) while it ran the job. Look for a read or write "
                  "outside a buffer, or for a launch so long that the device's watchdog ended it.",
                  error_name(status))));
}

// Calls a clEnqueue... function. The queue is in order, so nothing waits for an event.
template <class Function, class... Arguments>
EventHandle enqueue(const char* call, Function function, const QueueHandle& queue, Arguments... arguments) {
  cl_event event = nullptr;
  check(function(queue.get(), arguments..., 0, nullptr, &event), call);
  return EventHandle(event);
}

}  // namespace

void Device::create_context() {
  constexpr cl_context_properties printf_buffer_bytes = 2 << 20;
  std::vector<cl_context_properties> properties{CL_CONTEXT_PLATFORM,
                                                reinterpret_cast<cl_context_properties>(platform)};
  if (has_extension(facts, "cl_arm_printf")) {
    properties.insert(properties.end(),
                      {CL_PRINTF_CALLBACK_ARM, reinterpret_cast<cl_context_properties>(&print_for_mali),
                       CL_PRINTF_BUFFERSIZE_ARM, printf_buffer_bytes});
  }
  properties.push_back(0);
  context = create<ContextHandle>("clCreateContext", api.CreateContext, properties.data(), 1, &id, nullptr,
                                  nullptr);
}

void Device::create_queue() {
  queue = create<QueueHandle>("clCreateCommandQueue", api.CreateCommandQueue, context.get(), id,
                              CL_QUEUE_PROFILING_ENABLE);
}

Transport Device::transport() const {
  // Oclgrind has no bus to cross, and each staging byte would cost it time in every launch.
  if (!facts.unified_memory) return facts.platform.name == "Oclgrind" ? Transport::Mapped : Transport::Staged;
  return facts.type == DeviceType::Cpu ? Transport::InPlace : Transport::Mapped;
}

bool Device::compiles_lazily() const {
  static const bool remote = environment("POCL_DEVICES") == "remote";
  return is_pocl_cpu(facts) && !remote;
}

MemHandle Device::create_buffer(cl_mem_flags flags, std::uint64_t bytes, void* host) const {
  cl_int status = CL_INVALID_BUFFER_SIZE;
  MemHandle buffer(
      bytes > facts.max_allocation ? nullptr : api.CreateBuffer(context.get(), flags, bytes, host, &status));
  if (status == CL_INVALID_BUFFER_SIZE || status == CL_OUT_OF_RESOURCES) {
    throw problem_with(
        status, Code::OutOfMemory,
        str::format("The device refused a buffer of {} ({}); its largest is {}. Use smaller arrays.",
                    str::byte_size(bytes), error_name(status), str::byte_size(facts.max_allocation)));
  }
  check(status, "clCreateBuffer");
  return buffer;
}

MemHandle Device::create_window(Place start, std::uint64_t bytes) {
  const cl_buffer_region region{static_cast<std::size_t>(start.offset), static_cast<std::size_t>(bytes)};
  return create<MemHandle>("clCreateSubBuffer", api.CreateSubBuffer, start.buffer, CL_MEM_READ_WRITE,
                           CL_BUFFER_CREATE_TYPE_REGION, &region);
}

EventHandle Device::write(Place to, const void* from, std::uint64_t bytes) const {
  return enqueue("clEnqueueWriteBuffer", api.EnqueueWriteBuffer, queue, to.buffer, CL_FALSE, to.offset, bytes,
                 from);
}

EventHandle Device::read(void* to, Place from, std::uint64_t bytes) const {
  return enqueue("clEnqueueReadBuffer", api.EnqueueReadBuffer, queue, from.buffer, CL_FALSE, from.offset,
                 bytes, to);
}

// NVIDIA takes twice as long over a small job whose read does not block.
EventHandle Device::read_pageable(void* to, Place from, std::uint64_t bytes) const {
  if (transport() != Transport::Staged) return read(to, from, bytes);
  cl_event event = nullptr;
  check_ran(
      api.EnqueueReadBuffer(queue.get(), from.buffer, CL_TRUE, from.offset, bytes, to, 0, nullptr, &event));
  return EventHandle(event);
}

EventHandle Device::copy(Place to, Place from, std::uint64_t bytes) const {
  return enqueue("clEnqueueCopyBuffer", api.EnqueueCopyBuffer, queue, from.buffer, to.buffer, from.offset,
                 to.offset, bytes);
}

EventHandle Device::unmap(cl_mem buffer, void* mapped) const {
  try {
    return enqueue("clEnqueueUnmapMemObject", api.EnqueueUnmapMemObject, queue, buffer, mapped);
  } catch (const Problem& problem) {
    throw QueueFailure(problem);  // a later job would get a buffer that no kernel may use
  }
}

void Device::flush() const { check(api.Flush(queue.get()), "clFlush"); }

char* Device::map(Place start, std::uint64_t bytes, cl_map_flags flags) const {
  cl_int status = CL_SUCCESS;
  void* mapped = api.EnqueueMapBuffer(queue.get(), start.buffer, CL_TRUE, flags, start.offset, bytes, 0,
                                      nullptr, nullptr, &status);
  if (status == CL_MAP_FAILURE)
    throw problem_with(status, Code::OutOfMemory, "The driver could not map a buffer. Use smaller arrays.");
  check_ran(status);
  return static_cast<char*>(mapped);
}

void Device::finish() const { check_ran(api.Finish(queue.get())); }

void wait_for(const EventHandle& event) {
  cl_event raw = event.get();
  const cl_int waited = api.WaitForEvents(1, &raw);
  check_completed(event);  // names the cause better than the wait does
  check_ran(waited);
}

bool has_begun(const EventHandle& event) {
  return query<cl_int>("clGetEventInfo", api.GetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS) <=
         CL_RUNNING;
}

void check_completed(const EventHandle& event) {
  const auto status =
      query<cl_int>("clGetEventInfo", api.GetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
  if (status < 0) check_ran(status);
}

}  // namespace clserve::cl
