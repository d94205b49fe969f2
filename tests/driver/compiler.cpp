// A compiler that lacks what the posed device lacks, and that crashes or hangs on a marker in the source.
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <mutex>
#include <sstream>
#include <vector>

#include "driver.hpp"

namespace test_driver {
namespace {

// Any use of the type, of its vectors or of their conversions becomes an error that names it.
std::string without_type(const std::string& scalar) {
  std::string lines;
  for (const char* width : {"", "2", "3", "4", "8", "16"}) {
    for (const char* prefix : {"", "as_", "convert_"}) {
      const std::string name = prefix + scalar + width;
      lines.append("#undef ").append(name).append("\n#define ").append(name);
      lines.append(" this_device_has_no_").append(name).append(" @\n");
    }
  }
  return lines;
}

// PoCL has its own name for every built-in function, behind a macro.
std::string flushing_half_denormals() {
  std::string lines = "#define TEST_FLUSHED(x) (fabs(x) < 0x1p-14f ? (x) * 0.0f : (x))\n";
  for (const std::string name : {"vload_half", "vload_half4", "vload_half8", "vload_half16"}) {
    const std::string define = "#define " + name + "(i, p) TEST_FLUSHED(";
    lines.append("#ifdef ").append(name).append("\n#undef ").append(name).append("\n");
    lines.append(define).append("_cl_").append(name).append("(i, p))\n#else\n");
    lines.append(define).append(name).append("(i, p))\n#endif\n");
  }
  return lines;
}

std::string preamble() {
  if (!pose()) return "";
  std::string lines = "#undef cl_khr_int64_base_atomics\n#undef cl_khr_int64_extended_atomics\n";
  if (!pose().fp64) lines += "#undef cl_khr_fp64\n#undef __opencl_c_fp64\n" + without_type("double");
  if (pose().embedded) lines += "#define __EMBEDDED_PROFILE__ 1\n" + flushing_half_denormals();
  if (pose().ancient) {
    lines += "#undef __opencl_c_int64\n#undef cl_khr_int64\n";
    lines += "#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ 110\n";
    lines += without_type("long") + without_type("ulong");
  }
  return lines + "#line 1\n";
}

cl_program create_with_source(cl_context context, cl_uint count, const char** texts,
                              const std::size_t* lengths, cl_int* status) {
  std::string source = preamble();
  for (cl_uint index = 0; index < count; ++index) {
    source.append(texts[index], lengths && lengths[index] ? lengths[index] : std::strlen(texts[index]));
  }
  if (const std::size_t sum = source.find("(x + y)"); sum != std::string::npos && has_fault("adds-wrongly"))
    source[sum + 3] = '-';
  const char* text = source.c_str();
  return real.clCreateProgramWithSource(context, 1, &text, nullptr, status);
}

std::atomic<cl_program> refused_by_assembler = nullptr;

bool has_kernel_without_parameters(cl_program program) {
  std::array<cl_kernel, 64> kernels{};
  cl_uint count = 0;
  real.clCreateKernelsInProgram(program, kernels.size(), kernels.data(), &count);
  bool found = false;
  for (cl_uint index = 0; index < count; ++index) {
    cl_uint parameters = 0;
    real.clGetKernelInfo(kernels[index], CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, nullptr);
    real.clReleaseKernel(kernels[index]);
    found |= parameters == 0;
  }
  return found;
}

cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info what, std::size_t room,
                      void* destination, std::size_t* size) {
  if (what != CL_PROGRAM_BUILD_LOG || program != refused_by_assembler) {
    return real.clGetProgramBuildInfo(program, device, what, room, destination, size);
  }
  return Reply{room, destination, size}.text("ptxas fatal   : Ptx assembly aborted due to errors");
}

// Options as rusticl reads them, which is to end one at each quote. A stray word makes it crash.
void read_like_rusticl(const std::string& options) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (const char letter : options) {
    if (letter == '"') quoted = !quoted;
    if (letter != '"' && (letter != ' ' || quoted)) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  for (std::size_t index = 0; index < words.size(); index += words[index] == "-D" ? 2 : 1) {
    if (!words[index].empty() && !words[index].starts_with('-')) std::abort();
  }
}

bool joins_a_name_to_its_define(const std::string& options) {
  std::istringstream words(options);
  for (std::string word; words >> word;) {
    if (word.starts_with("-D") && word != "-D") return true;
  }
  return false;
}

std::mutex compiler_mutex;

cl_int release_between_builds(cl_program program) {
  await_compiler();
  return real.clReleaseProgram(program);
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* given,
                     void (*notify)(cl_program, void*), void* user) {
  if (has_fault("no-compiler")) return CL_COMPILER_NOT_AVAILABLE;
  const std::lock_guard lock(compiler_mutex);
  const std::string source = source_of(program);
  if (source.find("TEST_COMPILER_CRASH") != std::string::npos) std::abort();
  if (source.find("TEST_COMPILER_HANG") != std::string::npos) {
    const std::ofstream sign(setting("OCL_TEST_COMPILER_HANGS"));
    hang();
  }

  std::string options = given ? given : "";
  if (has_fault("options-end-at-quotes")) read_like_rusticl(options);
  if (has_fault("define-needs-space") && joins_a_name_to_its_define(options)) return CL_INVALID_BUILD_OPTIONS;
  if (pose().ancient) {
    for (const char* too_new : {"-cl-kernel-arg-info", "-cl-std=CL1.2", "-cl-std=CL2", "-cl-std=CL3"}) {
      if (options.find(too_new) != std::string::npos) return CL_INVALID_BUILD_OPTIONS;
    }
    options += " -cl-std=CL1.1";
  }
  if (pose() && !pose().fp64) options += " -cl-single-precision-constant";
  if (!pose().denormals) options += " -cl-denorms-are-zero";
  // The nearest that PoCL comes to arithmetic without infinities, NaNs or the sign of zero.
  if (pose().embedded && pose().denormals) options += " -cl-finite-math-only -cl-no-signed-zeros";
  const cl_int status = real.clBuildProgram(program, count, devices, options.c_str(), notify, user);

  const bool chokes = has_fault("argument-info-needs-parameters") && status == CL_SUCCESS &&
                      options.find("-cl-kernel-arg-info") != std::string::npos &&
                      has_kernel_without_parameters(program);
  refused_by_assembler = chokes ? program : nullptr;
  return chokes ? CL_BUILD_PROGRAM_FAILURE : status;
}

cl_program refuse_binary(cl_context /*context*/, cl_uint /*count*/, const cl_device_id* /*devices*/,
                         const std::size_t* /*lengths*/, const unsigned char** /*binaries*/,
                         cl_int* /*each_status*/, cl_int* status) {
  *status = CL_INVALID_BINARY;
  return nullptr;
}

}  // namespace

std::string source_of(cl_program program) {
  std::size_t size = 0;
  real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &size);
  std::string source(size, '\0');
  real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source.data(), nullptr);
  return source;
}

void await_compiler() {
  if (!has_fault("one-compiler-lock")) return;
  const std::lock_guard lock(compiler_mutex);
}

void wrap_compiler(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = create_with_source;
  table.clBuildProgram = build_program;
  table.clGetProgramBuildInfo = get_build_info;
  if (has_fault("refuse-binaries")) table.clCreateProgramWithBinary = refuse_binary;
  table.clReleaseProgram = release_between_builds;
}

}  // namespace test_driver
