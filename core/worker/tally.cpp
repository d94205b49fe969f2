#include "worker/tally.hpp"

#include <numeric>

#include "model/problem.hpp"

namespace clserve {

Tally::Tally(const cl::Device& device)
    : device_(device),
      buffer_(device.create_buffer(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof counters_,
                                   counters_.data())) {}

void Tally::fetch(cl::Timeline& timeline) {
  timeline.add({}, [&] { return device_.read_pageable(counters_.data(), {buffer()}, sizeof counters_); });
}

void Tally::inspect() const {
  if (std::accumulate(counters_.begin(), counters_.end(), std::uint32_t{0}) == expected_) return;
  throw Problem(
      Code::Crashed,
      "The driver reported a launch as complete that did not run to its end. Most likely the GPU was "
      "reset, as some are after half a second: see `dmesg`. Send the job again; if it is your own "
      "kernel, give each launch less to do.");
}

}  // namespace clserve
