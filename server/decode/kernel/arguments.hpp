#pragma once

#include "server/decode/kernel/formulas.hpp"

namespace clserve::decode {

// `compared`: outputs are compared even without an `expect`.
ArgumentList read_job_arguments(Field& args, FormulaReader& formulas, bool compared);

// They hold no buffers, but name the job's.
ArgumentList read_step_arguments(Field& args, FormulaReader& formulas);

}  // namespace clserve::decode
