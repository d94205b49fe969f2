#pragma once

#include "custom/binding/arguments.hpp"
#include "custom/binding/prepared.hpp"
#include "ops/computation.hpp"

namespace clserve::user_kernel {

// A request's source under one set of defines, with its launches matched to their kernels.
struct Built {
  Built(Session& job_session, const KernelRequest& job, const Source& joined, std::vector<Define> chosen);

  // A function's condition, on the arguments as they are before any launch.
  Computation plan_requirement(const Formula& condition);

  Session& session;
  const KernelRequest& request;
  const Source& source;
  const std::vector<Define> defines;
  const std::shared_ptr<const Analysis> known;  // from a function's earlier calls
  const std::shared_ptr<const Compiled> shared;
  const Compiled& compiled = *shared;
  const std::vector<Call> calls;
  const Structs structs;
  Operands operands;
};

}  // namespace clserve::user_kernel
