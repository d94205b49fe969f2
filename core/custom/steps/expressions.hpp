// Expressions on the buffers that a job holds on its device.
#pragma once

#include "custom/binding/binding.hpp"

namespace clserve::user_kernel {

// Each gives a computation with one output, and throws invalid.
Computation plan_assignment(Binding& binding, const Formula& expression, const JobBuffer& target,
                            const Binding::ContentOf& content_of);
Computation plan_condition(Binding& binding, const Formula& expression, const Binding::ContentOf& content_of);

// The dtype of an expression's value.
DType dtype_of(Binding& binding, const Formula& expression);

// Buffers with nothing in them, for a computation that is only checked.
Binding::ContentOf only_types(const Binding& binding);

}  // namespace clserve::user_kernel
