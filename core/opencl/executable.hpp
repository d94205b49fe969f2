#pragma once

#include <string>
#include <vector>

#include "model/program.hpp"
#include "opencl/device.hpp"

namespace clserve::cl {

// A program that is built for one device, with its kernels.
class Executable {
 public:
  // Throws build_failed, with the log. A `cold` build is one that no cache of the driver's can serve.
  static Executable compile(const Device& device, const Program& program, bool cold);
  // `binary` must be whole: a driver may crash on one that is not.
  static Executable load(const Device& device, const Program& program, const std::string& binary,
                         ProgramInfo info);

  struct Kernel {
    cl_kernel handle;  // holds its arguments, so only one thread may launch it
    const KernelInfo& info;
  };
  // Throws invalid if there is no such kernel.
  Kernel kernel(const std::string& name) const;

  const ProgramInfo& info() const { return info_; }
  // Empty if the driver has none to give. PoCL compiles every kernel again to answer.
  std::string binary() const;

 private:
  ProgramHandle program_;
  std::vector<KernelHandle> kernels_;  // in the order of `info_.kernels`
  ProgramInfo info_;
};

}  // namespace clserve::cl
