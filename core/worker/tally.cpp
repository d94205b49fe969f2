#include "worker/tally.hpp"

#include <numeric>
#include <utility>

#include "model/problem.hpp"

namespace clserve {

Tally::Tally(const cl::Device& device)
    : device_(device),
      buffer_(device.create_buffer(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof words_, words_.data())) {}

void Tally::fetch(cl::Timeline& timeline) {
  timeline.add({}, [&] { return device_.read_pageable(words_.data(), {buffer()}, sizeof words_); });
}

std::uint64_t Tally::take_checksum() {
  const auto [low, high] = std::exchange(sums_taken_, {words_[counters + 1], words_[counters + 2]});
  return std::uint64_t{sums_taken_[1] - high} << 32 | (sums_taken_[0] - low);
}

void Tally::inspect() const {
  if (std::accumulate(words_.begin(), words_.begin() + counters, std::uint32_t{0}) == expected_) return;
  throw Problem(
      Code::Crashed,
      "The driver reported a launch as complete that did not run to its end. Most likely the GPU was "
      "reset, as some are after half a second: see `dmesg`. Send the job again; if it is your own "
      "kernel, give each launch less to do.");
}

}  // namespace clserve
