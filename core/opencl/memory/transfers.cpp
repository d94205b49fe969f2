#include "opencl/memory/transfers.hpp"

#include <algorithm>
#include <cstring>

namespace clserve::cl {
namespace {

// Up to here one queued command is quickest, as nothing waits for it.
constexpr std::uint64_t largest_plain_transfer = 256 << 10;
constexpr std::uint64_t mapping_step = 32 << 20;

}  // namespace

template <class Copy>
void Transfers::through_mappings(Place start, std::uint64_t bytes, cl_map_flags flags, Copy copy) {
  for (std::uint64_t done = 0; done < bytes; done += mapping_step) {
    checkpoint_();
    const std::uint64_t step = std::min(mapping_step, bytes - done);
    char* mapped = device_.map(start + done, step, flags);
    copy(mapped, done, step);
    timeline_.add({}, [&] { return device_.unmap(start.buffer, mapped); });
  }
}

void Transfers::upload(Timeline::Label label, Place to, const Block& from, std::uint64_t offset,
                       std::uint64_t bytes) {
  if (bytes == 0) return;
  const char* source = from.part(offset, bytes).get();
  if (bytes <= largest_plain_transfer) {
    return timeline_.add(label, [&] { return device_.write(to, source, bytes); });
  }
  if (label) timeline_.settle();  // earlier commands are no part of this stage
  const Time start = Clock::now();
  if (device_.transport() == Transport::Staged) {
    staging_.upload(to, from, offset, bytes, checkpoint_);
  } else {
    const cl_map_flags flags = device_.has_1_2 ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_WRITE;
    through_mappings(to, bytes, flags, [&](char* mapped, std::uint64_t done, std::uint64_t step) {
      from.prefault(offset + done, step);
      std::memcpy(mapped, source + done, step);
    });
  }
  timeline_.add_host_time(label, start);
}

// In steps, as a slow disk would otherwise use up the launch's time.
void Transfers::read_in(const Block& borrowed, std::uint64_t offset, std::uint64_t bytes) {
  if (!borrowed.on_disk()) return;
  const Time start = Clock::now();
  for (std::uint64_t done = 0; done < bytes; done += mapping_step) {
    checkpoint_();
    borrowed.prefault(offset + done, std::min(mapping_step, bytes - done));
  }
  timeline_.add_host_time(Stage::Name::Upload, start);
}

void Transfers::download(Block& to, std::uint64_t offset, Place from, std::uint64_t bytes) {
  if (bytes == 0) return;
  char* destination = to.part(offset, bytes).get();
  if (bytes <= largest_plain_transfer) {
    return timeline_.add(Stage::Name::Download,
                         [&] { return device_.read_pageable(destination, from, bytes); });
  }
  timeline_.settle();
  const Time start = Clock::now();
  if (device_.transport() == Transport::Staged) {
    staging_.download(to, offset, from, bytes, checkpoint_);
  } else {
    through_mappings(from, bytes, CL_MAP_READ,
                     [&](const char* mapped, std::uint64_t done, std::uint64_t step) {
                       to.prefault(offset + done, step);
                       std::memcpy(destination + done, mapped, step);
                     });
  }
  timeline_.add_host_time(Stage::Name::Download, start);
}

void Transfers::hand_back(cl_mem borrowed, std::uint64_t bytes) {
  timeline_.settle();
  const Time start = Clock::now();
  char* mapped = device_.map({borrowed}, bytes, CL_MAP_READ);
  timeline_.add_host_time(Stage::Name::Download, start);
  timeline_.add({}, [&] { return device_.unmap(borrowed, mapped); });
}

}  // namespace clserve::cl
