// The OpenCL functions that clserve calls, looked up at run time, so that a vendor's library can stand in
// for the ICD loader.
#pragma once

#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>

// Everything that is needed was already in OpenCL 1.1.
// clang-format off
#define CLSERVE_OPENCL_FUNCTIONS(each) \
  each(BuildProgram) each(CreateBuffer) each(CreateCommandQueue) each(CreateContext) each(CreateKernel) \
  each(CreateKernelsInProgram) each(CreateProgramWithBinary) each(CreateProgramWithSource) \
  each(CreateSubBuffer) each(EnqueueCopyBuffer) each(EnqueueMapBuffer) each(EnqueueNDRangeKernel) \
  each(EnqueueReadBuffer) each(EnqueueUnmapMemObject) each(EnqueueWriteBuffer) each(Finish) each(Flush) \
  each(GetDeviceIDs) each(GetDeviceInfo) each(GetEventInfo) each(GetEventProfilingInfo) each(GetKernelInfo) \
  each(GetKernelWorkGroupInfo) each(GetPlatformIDs) each(GetPlatformInfo) each(GetProgramBuildInfo) \
  each(GetProgramInfo) each(ReleaseCommandQueue) each(ReleaseContext) each(ReleaseEvent) each(ReleaseKernel) \
  each(ReleaseMemObject) each(ReleaseProgram) each(SetKernelArg) each(WaitForEvents)
// A library without these has no images.
#define CLSERVE_IMAGE_FUNCTIONS(each) \
  each(CreateImage2D) each(CreateSampler) each(EnqueueCopyBufferToImage) each(EnqueueCopyImageToBuffer) \
  each(GetSupportedImageFormats) each(ReleaseSampler)
// clang-format on

namespace clserve::cl {

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name
#define CLSERVE_DECLARE(name) decltype(&::cl##name) name = nullptr;
  CLSERVE_OPENCL_FUNCTIONS(CLSERVE_DECLARE)
  CLSERVE_IMAGE_FUNCTIONS(CLSERVE_DECLARE)
#undef CLSERVE_DECLARE
  decltype(&::clGetKernelArgInfo) GetKernelArgInfo = nullptr;  // stays null before OpenCL 1.2
  bool has_images = true;
};

inline Api api;

// Fills `api`, once in a process's life. Throws no_device with the dynamic linker's words.
void load_library(const std::string& library);

template <auto release>
struct Releaser {
  // A failed release leaves nothing to be done.
  void operator()(auto handle) const { (api.*release)(handle); }
};

template <class Raw, auto release>
using Handle = std::unique_ptr<std::remove_pointer_t<Raw>, Releaser<release>>;

using ContextHandle = Handle<cl_context, &Api::ReleaseContext>;
using QueueHandle = Handle<cl_command_queue, &Api::ReleaseCommandQueue>;
using ProgramHandle = Handle<cl_program, &Api::ReleaseProgram>;
using KernelHandle = Handle<cl_kernel, &Api::ReleaseKernel>;
using MemHandle = Handle<cl_mem, &Api::ReleaseMemObject>;
using SamplerHandle = Handle<cl_sampler, &Api::ReleaseSampler>;
using EventHandle = Handle<cl_event, &Api::ReleaseEvent>;

}  // namespace clserve::cl
