#pragma once

#include "custom/compiling/headers.hpp"

namespace clserve::user_kernel {

struct CompilerOutput {
  std::string log;                      // with "<source>" for the driver's temporary file
  std::vector<Diagnostic> diagnostics;  // those that point into the user's source, each once
};

// Understands "FILE:3:5: error: ...", which most drivers write, and PoCL's "error: FILE:3:5: ...".
CompilerOutput read_build_log(std::string_view log, const LineMap& lines = {});

}  // namespace clserve::user_kernel
