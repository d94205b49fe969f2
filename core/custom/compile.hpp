#pragma once

#include "custom/diagnostics.hpp"
#include "custom/signature.hpp"
#include "model/request.hpp"
#include "ops/session.hpp"

namespace clserve::user_kernel {

// A request's source, built with one set of defines.
struct Compiled {
  Program program;
  CompilerOutput output;
  Signature signature;
  std::optional<Signature> reference;
};

// Throws build_failed with diagnostics, or invalid if the kernels asked for are absent or unusable.
Compiled compile(Session& session, const KernelRequest& request, const std::vector<Define>& defines);

}  // namespace clserve::user_kernel
