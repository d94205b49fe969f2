#pragma once

#include "custom/limits.hpp"
#include "ops/session.hpp"

namespace clserve::user_kernel {

struct KernelCall {
  const Program& program;
  const Signature& signature;
  const Arguments& arguments;
  const Geometry& geometry;
  std::uint32_t repeat = 0;  // as in Plan
  bool read_back = true;     // false: only outputs to be stored get blocks
};

// Runs the call as an untrusted plan. Gives its outputs, its profile and what it printed.
Outcome launch_kernel(Session& session, const KernelCall& call);

}  // namespace clserve::user_kernel
