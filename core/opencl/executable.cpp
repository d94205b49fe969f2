#include "opencl/executable.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "model/array.hpp"
#include "opencl/error.hpp"
#include "opencl/option_spelling.hpp"
#include "system/str.hpp"

namespace clserve::cl {
namespace {

constexpr std::size_t longest_build_log = 1 << 20;

std::string options_for(const Device& device, const Program& program) {
  return program.from_user && device.has_1_2 ? program.options + " -cl-kernel-arg-info" : program.options;
}

cl_int build(const Device& device, const ProgramHandle& program, const std::string& options) {
  return api.BuildProgram(program.get(), 1, &device.id, portable_spelling(options).c_str(), nullptr, nullptr);
}

std::string build_log_of(const Device& device, const ProgramHandle& program) {
  const std::string log = query_text("clGetProgramBuildInfo", api.GetProgramBuildInfo, program.get(),
                                     device.id, CL_PROGRAM_BUILD_LOG);
  return str::trim(log).empty() ? std::string() : log.substr(0, longest_build_log);
}

std::vector<KernelHandle> create_kernels(const ProgramHandle& program) {
  cl_uint count = 0;
  check(api.CreateKernelsInProgram(program.get(), 0, nullptr, &count), "clCreateKernelsInProgram");
  std::vector<cl_kernel> raw(count);
  if (count > 0)
    check(api.CreateKernelsInProgram(program.get(), count, raw.data(), nullptr), "clCreateKernelsInProgram");
  return {raw.begin(), raw.end()};
}

std::string kernel_name(const KernelHandle& kernel) {
  return query_text("clGetKernelInfo", api.GetKernelInfo, kernel.get(), CL_KERNEL_FUNCTION_NAME);
}

Parameter::Space space_of(cl_kernel_arg_address_qualifier qualifier) {
  switch (qualifier) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL: return Parameter::Space::Global;
    case CL_KERNEL_ARG_ADDRESS_CONSTANT: return Parameter::Space::Constant;
    case CL_KERNEL_ARG_ADDRESS_LOCAL: return Parameter::Space::Local;
    default: return Parameter::Space::Private;
  }
}

Parameter describe_parameter(cl_kernel kernel, cl_uint index) {
  constexpr const char* call = "clGetKernelArgInfo";
  const auto qualifiers = query<cl_kernel_arg_type_qualifier>(call, api.GetKernelArgInfo, kernel, index,
                                                              CL_KERNEL_ARG_TYPE_QUALIFIER);
  return {
      .name = query_text(call, api.GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME),
      .type = query_text(call, api.GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME),
      .space = space_of(
          query<cl_uint>(call, api.GetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER)),
      .is_const = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0,
  };
}

std::optional<std::vector<Parameter>> signature_of(const Device& device, cl_kernel kernel, cl_uint count) {
  if (count > 0 && !(device.has_1_2 && api.GetKernelArgInfo)) return std::nullopt;
  try {
    std::vector<Parameter> parameters(count);
    for (cl_uint index = 0; index < count; ++index) parameters[index] = describe_parameter(kernel, index);
    return parameters;
  } catch (const Problem& problem) {
    // A shortage passes, and a program without its signature would stay in the cache.
    if (problem.code == Code::OutOfMemory) throw;
    return std::nullopt;  // some drivers have the call, but nothing to say
  }
}

KernelInfo describe_kernel(const Device& device, const KernelHandle& kernel, bool with_signature) {
  constexpr const char* call = "clGetKernelWorkGroupInfo";
  cl_kernel raw = kernel.get();
  KernelInfo info{
      .name = kernel_name(kernel),
      .parameter_count = query<cl_uint>("clGetKernelInfo", api.GetKernelInfo, raw, CL_KERNEL_NUM_ARGS),
      .max_work_group_size =
          query<std::size_t>(call, api.GetKernelWorkGroupInfo, raw, device.id, CL_KERNEL_WORK_GROUP_SIZE),
      .local_memory =
          query<cl_ulong>(call, api.GetKernelWorkGroupInfo, raw, device.id, CL_KERNEL_LOCAL_MEM_SIZE),
  };
  const auto required = query<std::array<std::size_t, 3>>(call, api.GetKernelWorkGroupInfo, raw, device.id,
                                                          CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  if (required[0] != 0) info.required_local.assign(required.begin(), required.end());
  if (with_signature) info.parameters = signature_of(device, raw, info.parameter_count);
  return info;
}

}  // namespace

Executable Executable::compile(const Device& device, const Program& program, bool cold) {
  // Drivers key their caches on the options too.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const std::string nonce = cold ? str::format(" -DCLSERVE_COLD_BUILD={}", now) : "";
  Executable built;
  const auto attempt = [&](const std::string& options) {
    const char* text = program.source.c_str();
    const std::size_t length = program.source.size();
    built.program_ = create<ProgramHandle>("clCreateProgramWithSource", api.CreateProgramWithSource,
                                           device.context.get(), 1, &text, &length);
    const cl_int status = build(device, built.program_, options + nonce);
    if (is_shortage(status)) throw failure_of(status, "clBuildProgram");
    if (status == CL_COMPILER_NOT_AVAILABLE) {
      throw problem_with(status, Code::NoDevice,
                         "The driver has no compiler, and clserve builds its kernels from source. Install "
                         "the driver's compiler, or use another device.");
    }
    built.info_.build_log = build_log_of(device, built.program_);
    return status;
  };

  cl_int status = attempt(options_for(device, program));
  // Asked for argument info, NVIDIA's compiler writes assembly that it cannot read for a kernel with no
  // parameters.
  if (status != CL_SUCCESS && built.info_.build_log.find("ptxas") != std::string::npos)
    status = attempt(program.options);
  if (status != CL_SUCCESS) {
    Problem problem = problem_with(status, Code::BuildFailed,
                                   status == CL_INVALID_BUILD_OPTIONS
                                       ? "The device's compiler refused the options. See build_log."
                                       : "The device's compiler refused the source. See build_log.");
    problem.build_log = built.info_.build_log;
    throw problem;
  }

  built.kernels_ = create_kernels(built.program_);
  for (const KernelHandle& kernel : built.kernels_) {
    built.info_.kernels.push_back(describe_kernel(device, kernel, program.from_user));
  }
  return built;
}

Executable Executable::load(const Device& device, const Program& program, const std::string& binary,
                            ProgramInfo info) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t length = binary.size();
  Executable loaded;
  loaded.program_ = create<ProgramHandle>("clCreateProgramWithBinary", api.CreateProgramWithBinary,
                                          device.context.get(), 1, &device.id, &length, &bytes, nullptr);
  check(build(device, loaded.program_, options_for(device, program)), "clBuildProgram");
  for (const KernelInfo& kernel : info.kernels) {
    loaded.kernels_.push_back(
        create<KernelHandle>("clCreateKernel", api.CreateKernel, loaded.program_.get(), kernel.name.c_str()));
  }
  loaded.info_ = std::move(info);
  return loaded;
}

Executable::Kernel Executable::kernel(const std::string& name) const {
  for (std::size_t index = 0; index < kernels_.size(); ++index) {
    if (info_.kernels[index].name == name) return {kernels_[index].get(), info_.kernels[index]};
  }
  throw invalid("kernel", str::format("The source has no kernel named {}.", str::quote(name)));
}

void Executable::note_compiled(const Launch& launch) const {
  constexpr std::size_t most_variants = 1024;
  if (compiled_.size() >= most_variants) compiled_.clear();
  compiled_.insert(variant_of(launch));
}

// PoCL compiles for each work-group size, and apart for an offset and for grids that 16 bits can index.
std::string Executable::variant_of(const Launch& launch) {
  const std::string kernel = launch.kernel + (launch.offset.empty() ? "" : " moved");
  if (launch.local.empty()) return kernel + " of " + to_string(launch.global);
  return kernel + (std::ranges::max(launch.global) < 65535 ? " in " : " in many ") + to_string(launch.local);
}

std::string Executable::binary() const {
  std::string bytes(
      query<std::size_t>("clGetProgramInfo", api.GetProgramInfo, program_.get(), CL_PROGRAM_BINARY_SIZES),
      '\0');
  char* destination = bytes.data();
  if (!bytes.empty()) {
    check(api.GetProgramInfo(program_.get(), CL_PROGRAM_BINARIES, sizeof destination, &destination, nullptr),
          "clGetProgramInfo");
  }
  return bytes;
}

}  // namespace clserve::cl
