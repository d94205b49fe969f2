#include "opencl/launch.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "opencl/error.hpp"
#include "opencl/images.hpp"
#include "system/overloaded.hpp"
#include "system/str.hpp"

namespace clserve::cl {
namespace {

using Range = std::array<std::size_t, 3>;

const char* advice_for(cl_int status) {
  switch (status) {
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE: return "Use a smaller local, which divides global.";
    case CL_OUT_OF_RESOURCES: return "Use a smaller local, or less local, private or constant memory.";
    case CL_INVALID_WORK_DIMENSION:
    case CL_INVALID_GLOBAL_WORK_SIZE: return "Use a smaller global, of one to three lengths.";
    default: return "Check that the arguments have the kinds and sizes of the kernel's parameters.";
  }
}

[[noreturn]] void refuse(cl_int status, const Launch& launch, const std::string& what) {
  if (is_shortage(status)) throw failure_of(status, "clEnqueueNDRangeKernel");
  throw problem_with(status, Code::Invalid,
                     str::format("The device refused {} of the kernel {} ({}). {}", what,
                                 str::quote(launch.kernel), error_name(status), advice_for(status)));
}

// PoCL aborts on too much local memory, where others refuse.
void check_local_memory(const Device& device, const KernelInfo& kernel, const Launch& launch) {
  const std::uint64_t limit = device.facts.local_memory;
  std::uint64_t needed = kernel.local_memory;
  for (const Argument& argument : launch.arguments) {
    if (const auto* local = std::get_if<LocalArgument>(&argument))
      needed += std::min(local->bytes, limit + 1);
  }
  if (needed > limit) refuse(CL_OUT_OF_RESOURCES, launch, "the local memory");
}

void set_arguments(const Device& device, cl_kernel kernel, const Launch& launch,
                   std::span<const cl_mem> buffers, cl_mem tally) {
  for (cl_uint index = 0; index < launch.arguments.size(); ++index) {
    const auto set = [&](std::size_t bytes, const void* value) {
      return api.SetKernelArg(kernel, index, bytes, value);
    };
    const cl_int status = std::visit(
        Overloaded{
            [&](const BufferArgument& buffer) { return set(sizeof(cl_mem), &buffers[buffer.index]); },
            [&](const ValueArgument& value) { return set(value.bytes.size(), value.bytes.data()); },
            [&](const LocalArgument& local) { return set(local.bytes, nullptr); },
            [&](const NullArgument&) { return set(sizeof(cl_mem), nullptr); },
            [&](const Sampler& sampler) {
              cl_sampler handle = sampler_for(device, sampler);
              return set(sizeof(cl_sampler), &handle);
            },
            [&](const TallyArgument&) { return set(sizeof(cl_mem), &tally); },
        },
        launch.arguments[index]);
    if (status != CL_SUCCESS) refuse(status, launch, str::format("argument {}", index));
  }
}

Range range_of(const std::vector<std::uint64_t>& lengths, const Launch& launch) {
  Range range{1, 1, 1};
  if (lengths.size() > range.size()) refuse(CL_INVALID_WORK_DIMENSION, launch, "the dimensions");
  std::copy(lengths.begin(), lengths.end(), range.begin());
  const bool fits = std::equal(lengths.begin(), lengths.end(), range.begin());
  if (!fits) refuse(CL_INVALID_GLOBAL_WORK_SIZE, launch, "the size");
  return range;
}

}  // namespace

std::vector<std::uint64_t> local_of(const Executable& executable, const Launch& launch) {
  if (!launch.local_may_shrink) return launch.local;
  const std::uint64_t limit = executable.kernel(launch.kernel).info.max_work_group_size;
  return {std::clamp<std::uint64_t>(std::bit_floor(limit), 1, launch.local.front())};
}

EventHandle enqueue_launch(const Device& device, const Executable& executable, const Launch& launch,
                           std::span<const cl_mem> buffers, cl_mem tally, bool with_event) {
  const Executable::Kernel kernel = executable.kernel(launch.kernel);
  // The kernel would otherwise run with what an earlier job left in it.
  if (launch.arguments.size() != kernel.info.parameter_count)
    refuse(CL_INVALID_KERNEL_ARGS, launch, "the arguments");
  check_local_memory(device, kernel.info, launch);
  set_arguments(device, kernel.handle, launch, buffers, tally);

  const Range global = range_of(launch.global, launch);
  const Range local = range_of(local_of(executable, launch), launch);
  const Range offset = range_of(launch.offset, launch);
  cl_event event = nullptr;
  const cl_int status = api.EnqueueNDRangeKernel(device.queue.get(), kernel.handle, launch.global.size(),
                                                 launch.offset.empty() ? nullptr : offset.data(),
                                                 global.data(), launch.local.empty() ? nullptr : local.data(),
                                                 0, nullptr, with_event ? &event : nullptr);
  if (status != CL_SUCCESS) refuse(status, launch, "a launch");
  return EventHandle(event);
}

}  // namespace clserve::cl
