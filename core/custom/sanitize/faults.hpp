// Oclgrind's reports, in the terms of the user's source and arguments.
#pragma once

#include "custom/binding/built.hpp"
#include "custom/sanitize/reports.hpp"

namespace clserve::user_kernel {

// Where one of a plan's buffers is in the simulator's memory.
struct Located {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

struct FaultyLaunch {
  const Built& built;
  const Launch& launch;
  const std::map<std::uint32_t, Located>& buffers;
};

// The plain read before a compare-and-swap is a race by the letter, but is how such a loop is written.
bool is_harmless(const Report& report);

// A kernel_fault with the first of the reports as its detail, and all as its diagnostics.
Problem fault_of(const std::vector<Report>& reports, const FaultyLaunch& faulty);

}  // namespace clserve::user_kernel
