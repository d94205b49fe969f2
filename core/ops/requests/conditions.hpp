// Expressions that must come to one truth: a loop's `until`, and a function's `require`.
#pragma once

#include "graph/value.hpp"
#include "model/requests/request.hpp"
#include "ops/computation.hpp"
#include "ops/session.hpp"

namespace clserve {

// Makes the value the only output. Throws invalid unless it is one condition.
void want_condition(Computation& computation, const Value& value, const Formula& condition, Budget& budget);

// Tries a function's conditions in order, and throws invalid for the first that is false. A trial only builds
// them.
void check_conditions(const Request& request, Session& session,
                      const std::function<Computation(const Formula&)>& plan);

}  // namespace clserve
