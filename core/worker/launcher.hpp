#pragma once

#include <functional>

#include "protocol/messages.hpp"
#include "worker/queue.hpp"

namespace clserve {

// How a run keeps in touch with the daemon between its steps.
struct Contact {
  // Throws to end the run. One that is not `urgent` may be left out.
  std::function<void(const protocol::Pulse&, bool urgent)> pulse;
  std::function<bool()> others_wait;
};

// Whether the driver would compile at one of the plan's launches; of a Series, at the first.
bool would_compile(const Engine& engine, const Plan& plan, const Executables& executables);

// Queues a plan's launches, and keeps the daemon told how far they have got. Some drivers compile a kernel at
// its first launch, which is waited for and timed apart.
class Launcher {
 public:
  Launcher(Engine& engine, const protocol::Run& run, const Executables& executables, const Contact& contact);

  void enqueue(const std::vector<Launch>& launches, cl::Timeline::Label label);
  // It has an event only if it is labelled or `timed`.
  void enqueue(const Launch& launch, cl::Timeline::Label label, bool timed);
  bool is_compiled(const Launch& launch) const;

  // Throws if the job was cancelled.
  void pulse(bool urgent);
  void note_compiles_left();
  bool others_wait() const { return contact_.others_wait(); }

  const Plan& plan;
  Queue queue;
  std::span<const cl_mem> buffers;
  std::uint32_t passes_done;  // the timed ones that are queued, or have run
  // Of a Series:
  std::uint32_t launches_done = 0;
  std::uint32_t launches_queued = 0;
  std::optional<Stage> compile_stage;

 private:
  const Executables& executables_;
  const Contact& contact_;
  bool compiling_;
};

}  // namespace clserve
