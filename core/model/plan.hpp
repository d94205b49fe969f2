// What a worker is asked to do. Built-ins and users' kernels both become plans.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/image.hpp"
#include "model/memory/block.hpp"
#include "model/programs/program.hpp"
#include "model/stage.hpp"

namespace clserve {

// Memory on the device. With no source it starts as zeros in an untrusted plan, else undefined.
struct Buffer {
  struct Source {
    BlockPtr block;
    std::uint64_t offset = 0;
    bool lasting = false;  // later jobs may want it, so the device keeps its copy
  };
  struct Destination {
    std::shared_ptr<Block> block;
    std::uint64_t offset = 0;
    bool lasting = false;  // likewise: the buffer becomes the block's copy
  };

  // A place in one of the buffers that an untrusted plan left open.
  struct Held {
    std::uint32_t buffer = 0;
    std::uint64_t offset = 0;
  };

  std::uint64_t bytes = 0;                 // 0 only in an untrusted plan
  std::optional<Source> source;            // a trusted plan only reads such a buffer
  std::optional<Destination> destination;  // receives the content after the last launch
  std::string field;                       // names the buffer in a problem
  std::optional<Held> held;                // of a trusted plan: this is its memory
  bool is_written =
      true;  // of an untrusted plan. If it hardly is, the device's copy of its source may serve.
  std::optional<Image> image;  // of an untrusted plan: kernels get its content as this
};

struct BufferArgument {
  std::uint32_t index = 0;  // into Plan::buffers
};
struct ValueArgument {
  std::string bytes;
};
struct LocalArgument {
  std::uint64_t bytes = 0;
};
// The worker's own buffer, in which each work-group counts itself as it ends: see worker/tally.hpp.
struct TallyArgument {};
struct NullArgument {};
using Argument =
    std::variant<BufferArgument, ValueArgument, LocalArgument, TallyArgument, NullArgument, Sampler>;

template <class T>
ValueArgument by_value(const T& value) {
  return {std::string(reinterpret_cast<const char*>(&value), sizeof value)};
}

struct Launch {
  std::uint32_t program = 0;  // into Plan::programs
  std::string kernel;
  std::vector<Argument> arguments;
  std::vector<std::uint64_t> global;
  std::vector<std::uint64_t> local;   // empty: the driver's choice
  bool local_may_shrink = false;      // it is a power of two, which the worker halves to the kernel's limit
  std::vector<std::uint64_t> offset;  // empty: none
  std::uint32_t step = 0;             // that its time counts towards, in a Series
};

// A stretch of a job of many launches. The job's first plan makes its buffers, and the worker holds them and
// the program until its last. Later plans have the buffers only for their destinations.
struct Series {
  std::vector<std::uint32_t> order;  // into Plan::launches. The worker may stop before the end.
  std::uint32_t steps = 0;
  bool is_first = true;
  bool is_last = true;
};

struct Plan {
  std::vector<Program> programs;
  std::vector<Buffer> buffers;
  std::vector<Launch> generators;  // fill buffers before the launches
  std::vector<Launch> launches;    // one pass, timed from the first's start to the last's end
  std::uint32_t repeat = 0;        // timed passes after a warm-up; 0 is one pass and no warm-up
  // A user's kernel: every buffer is a private copy between guard bands, and is reset before each pass.
  // What the first pass prints is kept.
  bool untrusted = false;
  std::optional<Series> series;  // of an untrusted plan, in place of passes
  // An untrusted plan of one pass, for a driver that checks each access. Guard bands would hide stray ones.
  bool sanitized = false;

  bool makes_buffers() const { return !series || series->is_first; }
  std::uint32_t timed_passes() const { return launches.empty() || series ? 0 : std::max(repeat, 1U); }
  std::uint64_t buffer_bytes() const {
    std::uint64_t total = 0;
    for (const Buffer& buffer : buffers) total += buffer.held ? 0 : buffer.bytes;
    return total;
  }

  BufferArgument add(Buffer buffer) {
    buffers.push_back(std::move(buffer));
    return {static_cast<std::uint32_t>(buffers.size() - 1)};
  }
  std::uint32_t add(Program program) {
    programs.push_back(std::move(program));
    return static_cast<std::uint32_t>(programs.size() - 1);
  }
};

// What running a plan took. Its results are in the buffers' destinations.
struct PlanReport {
  std::vector<double> pass_us;  // each timed pass, by the device's events
  std::vector<Stage> stages;    // at most one of each name
  std::string printed;
  // Of a Series:
  std::uint32_t launches_done = 0;
  std::vector<double> step_us;
};

}  // namespace clserve
