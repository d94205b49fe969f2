#pragma once

#include "custom/compiling/diagnostics.hpp"
#include "custom/compiling/signature.hpp"
#include "model/requests/request.hpp"
#include "ops/session.hpp"

namespace clserve::user_kernel {

// A request's source, built with one set of defines.
struct Compiled {
  Program program;
  CompilerOutput output;
  ProgramInfo info;
};

// Throws build_failed with diagnostics.
Compiled compile(Session& session, const Source& source, std::string_view options,
                 const std::vector<Define>& defines);

// The signatures of some of the program's kernels. Typedefs among their types cost one more build.
std::vector<Signature> signatures_of(const std::vector<const KernelInfo*>& kernels, const Program& program,
                                     Session& session);

}  // namespace clserve::user_kernel
