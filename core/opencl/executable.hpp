#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/plan.hpp"
#include "model/programs/program.hpp"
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

  // Whether a driver that compiles lazily has done so for this launch. Only for the thread that launches.
  bool has_compiled(const Launch& launch) const { return compiled_.contains(variant_of(launch)); }
  void note_compiled(const Launch& launch) const;

  const ProgramInfo& info() const { return info_; }
  // Empty if the driver has none to give. PoCL compiles every kernel again to answer.
  std::string binary() const;

 private:
  static std::string variant_of(const Launch& launch);

  ProgramHandle program_;
  std::vector<KernelHandle> kernels_;  // in the order of `info_.kernels`
  ProgramInfo info_;
  mutable std::set<std::string> compiled_;
};

}  // namespace clserve::cl
