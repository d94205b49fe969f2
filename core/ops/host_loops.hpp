// The CPU's side of a comparison: each op as a vectorised loop on one thread.
#pragma once

#include "ops/built_in.hpp"

namespace clserve {

void add_on_host(const HostCall& call);
// Wraps or rounds as it goes, as NumPy's does.
void sum_on_host(const HostCall& call);
void search_on_host(const HostCall& call, bool largest, bool with_index);

}  // namespace clserve
