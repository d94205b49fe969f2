#include "worker/queue.hpp"

#include <utility>

#include "model/array.hpp"
#include "opencl/launch.hpp"

namespace clserve {

void Queue::launch(const cl::Executable& executable, const Launch& launch, std::span<const cl_mem> buffers,
                   cl::Timeline::Label label, bool timed) {
  timeline.add(label, [&] {
    return cl::enqueue_launch(engine.device, executable, launch, buffers, engine.tally.buffer(),
                              label || timed);
  });
  if (launch.arguments.empty() || !std::holds_alternative<TallyArgument>(launch.arguments.back())) return;
  engine.tally.expect(count_of(launch.global) / count_of(cl::local_of(executable, launch)));
  has_uncounted_ = true;
}

void Queue::settle_and_count() {
  const bool counts = std::exchange(has_uncounted_, false);
  if (counts) engine.tally.fetch(timeline);
  timeline.settle();
  if (counts) engine.tally.inspect();
}

}  // namespace clserve
