// What a program gets from OpenCL with nothing in between. Prints microseconds, a sample to a line.
//   bare_opencl add DEVICE SAMPLES          write, write, launch and read of a 1,024-element add
//   bare_opencl write DEVICE SAMPLES BYTES  clEnqueueWriteBuffer from pageable memory; `read` likewise
//   bare_opencl stencil DEVICE SAMPLES FILE N STEPS  write, STEPS launches of FILE's `spread`, and read
// DEVICE is part of a device's name. With one sample of `add`, this is a whole program that starts OpenCL
// for one job.
#include <array>
#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "opencl/discovery.hpp"
#include "opencl/error.hpp"
#include "system/clock.hpp"
#include "system/files.hpp"

namespace {

using namespace clserve;
using namespace clserve::cl;

struct Bare {
  explicit Bare(const std::string& name) {
    load_library("libOpenCL.so.1");
    for (const FoundDevice& found : discover().devices) {
      if (!device && found.facts.name.find(name) != std::string::npos) device = found.id;
    }
    if (!device) throw std::runtime_error("no device is named like " + name);
    context =
        create<ContextHandle>("clCreateContext", api.CreateContext, nullptr, 1, &device, nullptr, nullptr);
    queue = create<QueueHandle>("clCreateCommandQueue", api.CreateCommandQueue, context.get(), device, 0);
  }

  KernelHandle kernel(const char* source, const char* name) const {
    const auto program = create<ProgramHandle>("clCreateProgramWithSource", api.CreateProgramWithSource,
                                               context.get(), 1, &source, nullptr);
    check(api.BuildProgram(program.get(), 1, &device, "", nullptr, nullptr), "clBuildProgram");
    return create<KernelHandle>("clCreateKernel", api.CreateKernel, program.get(), name);
  }
  MemHandle buffer(std::size_t bytes) const {
    return create<MemHandle>("clCreateBuffer", api.CreateBuffer, context.get(), CL_MEM_READ_WRITE, bytes,
                             nullptr);
  }
  void write(const MemHandle& to, const void* from, std::size_t bytes, cl_bool wait) const {
    check(api.EnqueueWriteBuffer(queue.get(), to.get(), wait, 0, bytes, from, 0, nullptr, nullptr),
          "clEnqueueWriteBuffer");
  }
  void read(void* to, const MemHandle& from, std::size_t bytes) const {
    check(api.EnqueueReadBuffer(queue.get(), from.get(), CL_TRUE, 0, bytes, to, 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
  }

  cl_device_id device = nullptr;
  ContextHandle context;
  QueueHandle queue;
};

template <class Work>
void print_samples(std::size_t count, Work work) {
  std::vector<double> samples(count);
  for (double& sample : samples) {
    const Time start = Clock::now();
    work();
    sample = microseconds(Clock::now() - start);
  }
  for (const double sample : samples) std::printf("%.2f\n", sample);
}

void time_add(const Bare& bare, std::size_t samples) {
  const char* source =
      "kernel void add(global const float* a, global const float* b, global float* c) {"
      "  size_t i = get_global_id(0); c[i] = a[i] + b[i]; }";
  const KernelHandle kernel = bare.kernel(source, "add");

  const std::size_t count = 1024;
  const std::size_t bytes = count * sizeof(float);
  std::vector<float> input(count);
  std::vector<float> output(count);
  std::iota(input.begin(), input.end(), 0.0F);
  const std::array buffers{bare.buffer(bytes), bare.buffer(bytes), bare.buffer(bytes)};
  for (cl_uint index = 0; index < buffers.size(); ++index) {
    cl_mem raw = buffers[index].get();
    check(api.SetKernelArg(kernel.get(), index, sizeof(cl_mem), &raw), "clSetKernelArg");
  }
  print_samples(samples, [&] {
    bare.write(buffers[0], input.data(), bytes, CL_FALSE);
    bare.write(buffers[1], input.data(), bytes, CL_FALSE);
    check(api.EnqueueNDRangeKernel(bare.queue.get(), kernel.get(), 1, nullptr, &count, nullptr, 0, nullptr,
                                   nullptr),
          "clEnqueueNDRangeKernel");
    bare.read(output.data(), buffers[2], bytes);
  });
  for (std::size_t index = 0; index < count; ++index) {
    if (output[index] != 2 * input[index]) throw std::runtime_error("the sums are wrong");
  }
}

void time_stencil(const Bare& bare, std::size_t samples, const std::string& file, int n, int steps) {
  const KernelHandle kernel = bare.kernel(read_file(file).value().c_str(), "spread");
  const std::array global{static_cast<std::size_t>(n), static_cast<std::size_t>(n)};
  std::vector<float> start(global[0] * global[1], 1);
  std::vector<float> end(start.size());
  const std::size_t bytes = start.size() * sizeof(float);
  std::array buffers{bare.buffer(bytes), bare.buffer(bytes)};
  check(api.SetKernelArg(kernel.get(), 2, sizeof n, &n), "clSetKernelArg");
  print_samples(samples, [&] {
    bare.write(buffers[0], start.data(), bytes, CL_FALSE);
    for (int step = 0; step < steps; ++step) {
      for (cl_uint index = 0; index < buffers.size(); ++index) {
        cl_mem raw = buffers[index].get();
        check(api.SetKernelArg(kernel.get(), index, sizeof(cl_mem), &raw), "clSetKernelArg");
      }
      check(api.EnqueueNDRangeKernel(bare.queue.get(), kernel.get(), 2, nullptr, global.data(), nullptr, 0,
                                     nullptr, nullptr),
            "clEnqueueNDRangeKernel");
      std::swap(buffers[0], buffers[1]);
    }
    bare.read(end.data(), buffers[0], bytes);
  });
  if (end != start) throw std::runtime_error("an even plate did not stay even");
}

void time_transfer(const Bare& bare, bool writes, std::size_t samples, std::size_t bytes) {
  std::vector<char> pageable(bytes, 1);
  const MemHandle buffer = bare.buffer(bytes);
  bare.write(buffer, pageable.data(), bytes, CL_TRUE);
  print_samples(samples, [&] {
    if (writes) {
      bare.write(buffer, pageable.data(), bytes, CL_TRUE);
    } else {
      bare.read(pageable.data(), buffer, bytes);
    }
    check(api.Finish(bare.queue.get()), "clFinish");
  });
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  const Bare bare(arguments.at(1));
  if (arguments[0] == "add") {
    time_add(bare, std::stoul(arguments.at(2)));
  } else if (arguments[0] == "stencil") {
    time_stencil(bare, std::stoul(arguments.at(2)), arguments.at(3), std::stoi(arguments.at(4)),
                 std::stoi(arguments.at(5)));
  } else {
    time_transfer(bare, arguments[0] == "write", std::stoul(arguments.at(2)), std::stoul(arguments.at(3)));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "bare_opencl: %s\n", error.what());
  return 1;
}
