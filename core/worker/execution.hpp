#pragma once

#include <functional>

#include "model/plan.hpp"
#include "worker/engine.hpp"

namespace clserve {

// Called between a run's steps, with the share of its passes that are done. It throws to end the run.
using Progress = std::function<void(double)>;

// Runs a plan, whose programs are `executables`. Unless it throws a cl::QueueFailure, the queue is left
// empty.
PlanReport execute(Engine& engine, const Plan& plan, const std::vector<cl::ProgramCache::Shared>& executables,
                   const Progress& progress);

}  // namespace clserve
