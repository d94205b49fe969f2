// All that can be told of a job's steps before the first launch.
#pragma once

#include "custom/binding/binding.hpp"

namespace clserve::user_kernel {

// The round of each loop around a step, from the outermost.
using Rounds = std::vector<std::uint64_t>;

// "In round 3 of steps.0: ", or nothing outside loops. With `last`, a range of rounds.
std::string in_round(const std::string& step_field, const Rounds& rounds, const Rounds& last = {});

std::uint64_t times_of(const Step::Loop& loop, Formulas& formulas);

struct CheckedSteps {
  // What a step acts on.
  struct Operands {
    const Call* call = nullptr;
    std::uint32_t buffer = 0;  // that it swaps or fills
    // That it swaps it with. An expression that reads its own buffer fills this spare one, and then swaps.
    std::optional<std::uint32_t> other;
  };
  std::vector<Operands> steps;  // by id
  std::uint64_t most_launches = 0;
};

// Adds the buffers that only swaps and expressions use. Throws invalid, naming the step and the round.
CheckedSteps check_steps(Binding& binding);

}  // namespace clserve::user_kernel
