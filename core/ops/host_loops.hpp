// The CPU's side of a comparison: an op as a vectorised loop on one thread.
#pragma once

#include <vector>

#include "graph/functions.hpp"

namespace clserve {

// An op's operands on the host, and room for its result.
struct HostCall {
  // A null reducer stands for vector_add, here and below.
  HostCall(const Reducer* reducer, const std::vector<Operand>& arrays, Budget& budget);

  DType dtype() const { return operands.front().dtype; }

  std::vector<Array> operands;  // a lone number comes last
  std::shared_ptr<Block> result;
};

bool has_host_loop(const Function& function);

// A sum wraps or rounds as it goes, as NumPy's does.
void run_host_loop(const Reducer* reducer, const HostCall& call);

// Its median microseconds, once warm.
double time_host_loop(const Reducer* reducer, const HostCall& host);

}  // namespace clserve
