#pragma once

#include <cstdint>
#include <map>

#include "opencl/discovery.hpp"

namespace clserve::cl {

// How large arrays reach a device.
enum class Transport {
  InPlace,  // a CPU computes on the host's own pages
  Mapped,   // a GPU that shares the host's memory lends its buffers
  Staged,   // anything else is fed through pinned chunks
};

// A place in a buffer.
struct Place {
  cl_mem buffer = nullptr;
  std::uint64_t offset = 0;

  Place operator+(std::uint64_t bytes) const { return {buffer, offset + bytes}; }
};

// A device in use, with its one context and its one in-order profiling queue. A command only blocks if it
// says so.
struct Device : FoundDevice {
  ContextHandle context;
  QueueHandle queue;
  mutable std::map<unsigned, SamplerHandle> samplers;  // only for the thread that launches

  void create_context();
  void create_queue();
  Transport transport() const;
  // PoCL on this machine's CPU compiles each kernel again: at its first launch in each size, and to give a
  // binary. That takes as long as a build, and waits for any build that is under way.
  bool compiles_lazily() const;

  // Throws out_of_memory.
  MemHandle create_buffer(cl_mem_flags flags, std::uint64_t bytes, void* host = nullptr) const;
  // `start` must be aligned.
  static MemHandle create_window(Place start, std::uint64_t bytes);

  EventHandle write(Place to, const void* from, std::uint64_t bytes) const;
  EventHandle read(void* to, Place from, std::uint64_t bytes) const;
  EventHandle copy(Place to, Place from, std::uint64_t bytes) const;
  EventHandle unmap(cl_mem buffer, void* mapped) const;
  void flush() const;

  // For memory that is not pinned. It may block.
  EventHandle read_pageable(void* to, Place from, std::uint64_t bytes) const;

  // These two wait for all that is queued, and throw a QueueFailure if some of it failed.
  char* map(Place start, std::uint64_t bytes, cl_map_flags flags) const;
  void finish() const;
};

bool has_begun(const EventHandle& event);

// Both throw a QueueFailure if the command ended in an error, which a successful wait does not rule out.
void wait_for(const EventHandle& event);
void check_completed(const EventHandle& event);

}  // namespace clserve::cl
