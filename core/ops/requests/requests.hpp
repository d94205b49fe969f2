// From a request to a graph.
#pragma once

#include "model/requests/request.hpp"
#include "ops/computation.hpp"
#include "ops/op_table.hpp"

namespace clserve {

// All throw invalid.
Computation computation_of_call(const Op& op, const Request& request, const DeviceFacts& device,
                                Budget& budget);
Computation computation_of_expressions(const Request& request, const DeviceFacts& device, Budget& budget);
// One of a function's, which may use its expressions.
Computation computation_of_condition(const Request& request, const Formula& condition,
                                     const DeviceFacts& device, Budget& budget);

// Adds an array in this dtype to the graph, and to the inputs.
Tensor add_input(Computation& computation, const NamedArray& array, DType dtype, const Request& request,
                 const DeviceFacts& device, Budget& budget);

}  // namespace clserve
