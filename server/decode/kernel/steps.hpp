#pragma once

#include "server/decode/kernel/formulas.hpp"

namespace clserve::decode {

// `kernel`, `global`, `local`, `offset` and `round_up`: of a job, its reference, or a step.
LaunchSpec read_launch(Field& owner, FormulaReader& formulas, std::uint64_t least_global = 1);

void read_steps(Field& steps, FormulaReader& formulas, KernelRequest& kernel);

}  // namespace clserve::decode
