// A pass on the host, by the plainest means.
#pragma once

#include <functional>
#include <span>

#include "lower/pass.hpp"

namespace clserve {

// Hands over the formula's elements in order, a stretch at a time. `take` may throw to stop.
void interpret(const Pass& pass, const std::function<void(std::span<const std::uint64_t>)>& take);

// The pass's result. A sum is always exact. `checkpoint` is called now and then, and may throw.
BlockPtr run_on_host(
    const Pass& pass, Budget& budget, const std::function<void()>& checkpoint = [] {});

}  // namespace clserve
