#pragma once

#include <span>

#include "opencl/memory/transfers.hpp"
#include "worker/engine.hpp"

namespace clserve {

// The commands of one run.
class Queue {
 public:
  Queue(Engine& of, cl::Checkpoint between_steps)
      : engine(of),
        checkpoint(std::move(between_steps)),
        timeline(of.device),
        transfers(of.device, of.staging, timeline, checkpoint) {}

  // It has an event only if it is labelled or `timed`.
  void launch(const cl::Executable& executable, const Launch& launch, std::span<const cl_mem> buffers,
              cl::Timeline::Label label = {}, bool timed = false);
  // Waits for all that is queued. Throws crashed unless every group of clserve's own kernels has run.
  void settle_and_count();

  Engine& engine;
  const cl::Checkpoint checkpoint;
  cl::Timeline timeline;
  cl::Transfers transfers;

 private:
  bool has_uncounted_ = false;
};

}  // namespace clserve
