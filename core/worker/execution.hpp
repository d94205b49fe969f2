#pragma once

#include <functional>
#include <vector>

#include "protocol/messages.hpp"
#include "worker/engine.hpp"

namespace clserve {

// How a run keeps in touch with the daemon between its steps.
struct Contact {
  // Throws to end the run. One that is not `urgent` may be left out.
  std::function<void(const protocol::Pulse&, bool urgent)> pulse;
  std::function<bool()> others_wait;
};

// Whether the driver would compile at one of the plan's launches; of a Series, at the first.
bool would_compile(const Engine& engine, const Plan& plan, const Executables& executables);

// Runs a plan, whose programs are `executables`, or some of its passes. Unless it throws a cl::QueueFailure,
// the queue is left empty.
protocol::Ran execute(Engine& engine, const protocol::Run& run, const Executables& executables,
                      const Contact& contact);

}  // namespace clserve
