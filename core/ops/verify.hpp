#pragma once

#include "ops/execute.hpp"

namespace clserve {

// Adds to `verification` how a pass's result, in this tiling, differs from the host's.
void verify(const std::string& name, const Pass& pass, const Tiling& tiling, const Array& actual,
            Session& session, Verification& verification);

}  // namespace clserve
