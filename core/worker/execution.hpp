#pragma once

#include "worker/launcher.hpp"

namespace clserve {

// Runs a plan, whose programs are `executables`, or some of its passes. Unless it throws a cl::QueueFailure,
// the queue is left empty.
protocol::Ran execute(Engine& engine, const protocol::Run& run, const Executables& executables,
                      const Contact& contact);

}  // namespace clserve
