#pragma once

#include <stdexcept>

#include "model/problem.hpp"

// The problem that `action` throws; the test fails if it throws none.
template <class Action>
clserve::Problem problem_from(Action action) {
  try {
    action();
  } catch (const clserve::Problem& problem) {
    return problem;
  }
  throw std::logic_error("expected a Problem, but none was thrown");
}

inline bool mentions(const clserve::Problem& problem, std::string_view words) {
  return problem.detail.find(words) != std::string::npos;
}
