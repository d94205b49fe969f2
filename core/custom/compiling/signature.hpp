#pragma once

#include "custom/compiling/types.hpp"
#include "model/device.hpp"
#include "model/problem.hpp"

namespace clserve::user_kernel {

struct ParameterType {
  // A void pointer is of an unknown type, and so is all that a driver does not report.
  enum class Kind { Unknown, Numbers, Struct, Image, Sampler };
  Kind kind = Kind::Unknown;
  ValueType value;   // of Numbers
  std::string name;  // of the others

  bool operator==(const ParameterType&) const = default;
};

// A built kernel, and the types of its parameters.
struct Signature {
  KernelInfo kernel;        // with the names that the source wrote
  std::string driver_name;  // what to launch
  std::vector<ParameterType> types;
};

KernelInfo as_written(KernelInfo kernel);

// "scale(global const float* x, float factor)"
std::string to_string(const KernelInfo& kernel);

// A problem with an argument: `cause`, followed by the kernel's signature.
Problem argument_problem(const KernelInfo& kernel, std::string_view field, std::string_view cause);

// The kernel that the request's `field` names. With no name, the only one besides `reference`.
const KernelInfo& choose_kernel(const ProgramInfo& program, const std::string& name, std::string_view field,
                                const std::string& reference = {});

// Adds the names of the kernel's types that only the compiler can resolve.
void collect_alias_names(const KernelInfo& kernel, std::vector<std::string>& names);

Signature signature_of(const KernelInfo& kernel, const Aliases& aliases, const DeviceFacts& device);

// Throws invalid unless both kernels can take the same arguments.
void check_same_parameters(const Signature& kernel, const Signature& reference);

}  // namespace clserve::user_kernel
