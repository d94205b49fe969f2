#pragma once

#include "custom/signature.hpp"
#include "model/request.hpp"
#include "operands/operand.hpp"

namespace clserve::user_kernel {

using Role = ArgumentSpec::Role;

// An argument of the request, in its parameter's type.
struct BoundArgument {
  const ArgumentSpec* spec = nullptr;
  Role role = Role::Value;  // never Data
  ValueType type;
  Shape shape;                  // in scalars
  std::optional<Operand> data;  // what a buffer starts as, if not zeros
  std::string value;            // the bytes of a Value

  bool is_buffer() const { return role != Role::Value && role != Role::Local; }
  std::uint64_t bytes() const { return bytes_of(type.dtype, shape); }
};

// In the order of the parameters.
using Arguments = std::vector<BoundArgument>;

// Throws invalid, with the signature, for an argument that is missing, extra or ill-typed. The result
// points into `request`.
Arguments bind_arguments(const KernelRequest& request, const Signature& signature, const DeviceFacts& device,
                         Budget& budget);

}  // namespace clserve::user_kernel
