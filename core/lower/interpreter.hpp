// A pass on the host, by the plainest means.
#pragma once

#include <functional>
#include <span>

#include "lower/pass.hpp"

namespace clserve {

// Hands over the formula's elements and their factors in order, a stretch at a time. `take` may throw to
// stop.
void interpret(const Pass& pass,
               const std::function<void(Accumulator::Elements, Accumulator::Elements)>& take);

// The pass's result. A sum is always exact. `checkpoint` is called now and then, and may throw.
BlockPtr run_on_host(
    const Pass& pass, Budget& budget, const std::function<void()>& checkpoint = [] {});

}  // namespace clserve
