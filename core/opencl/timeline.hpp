#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "model/stage.hpp"
#include "opencl/device.hpp"

namespace clserve::cl {

// The commands of one run: waits for them, checks that each succeeded, and puts their times on the host's
// clock.
class Timeline {
 public:
  // The stage that a command counts towards, if any.
  using Label = std::optional<Stage::Name>;

  explicit Timeline(const Device& device);

  // `enqueue()` gives the command's event, which only one with a label or at an end of a pass needs.
  template <class Enqueue>
  void add(Label label, Enqueue enqueue) {
    const Time queued = Clock::now();
    commands_.push_back({label, queued, enqueue()});
  }
  const EventHandle& last_event() const { return commands_.back().event; }
  // The last `launches` commands are one pass.
  void end_pass(std::size_t launches) {
    passes_.push_back({commands_.size() - launches, commands_.size() - 1});
  }
  // The driver took this long to compile the last command, which is then no part of its pass or its stage.
  void leave_out_compile(Clock::duration compile) { commands_.back().compile = compile; }
  void add_host_time(Label label, Time start);

  // Waits for all that is queued. Throws a QueueFailure.
  void settle();

  // Of each pass that has settled.
  const std::vector<double>& pass_us() const { return pass_us_; }
  std::vector<double> take_pass_us() { return std::exchange(pass_us_, {}); }
  // In the order in which they happened, without overlap, and within the timeline's life so far.
  std::vector<Stage> stages() const;

 private:
  struct Command {
    Label label;
    Time queued;
    EventHandle event;
    Clock::duration compile{};
  };
  struct Pass {
    std::size_t first;
    std::size_t last;
  };

  Clock::duration time_of(const Pass& pass, Time now) const;
  void place(const Command& command, Stage::Name name, Time now);
  void extend(const Stage& part);

  const Device& device_;
  const Time start_ = Clock::now();
  std::vector<Command> commands_;
  std::vector<Pass> passes_;
  std::vector<double> pass_us_;
  std::vector<Stage> stages_;
};

}  // namespace clserve::cl
