#include "opencl/timeline.hpp"

#include <algorithm>

#include "opencl/error.hpp"

namespace clserve::cl {
namespace {

cl_ulong device_time(const EventHandle& event, cl_profiling_info moment) {
  return query<cl_ulong>("clGetEventProfilingInfo", api.GetEventProfilingInfo, event.get(), moment);
}

// Some drivers' times are out of order, or have wrapped around.
Clock::duration between(cl_ulong earlier, cl_ulong later, Clock::duration at_most) {
  const auto span = std::chrono::nanoseconds(static_cast<std::int64_t>(later - earlier));
  return std::clamp<Clock::duration>(span, Clock::duration::zero(), at_most);
}

}  // namespace

Timeline::Timeline(const Device& device) : device_(device) {
  commands_.reserve(8);
  stages_.reserve(5);
}

void Timeline::add_host_time(Label label, Time start) {
  if (label) extend(host_stage_since(*label, start));
}

void Timeline::settle() {
  if (commands_.empty()) return;
  device_.finish();
  const Time now = Clock::now();
  for (const Command& command : commands_) {
    if (command.event) check_completed(command.event);
  }
  for (const Command& command : commands_) {
    if (command.label) place(command, *command.label, now);
  }
  for (const Pass& pass : passes_) pass_us_.push_back(microseconds(time_of(pass, now)));
  commands_.clear();
  passes_.clear();
}

Clock::duration Timeline::time_of(const Pass& pass, Time now) const {
  Clock::duration time{};
  for (std::size_t first = pass.first, last = first; last <= pass.last; ++last) {
    if (last < pass.last && commands_[last + 1].compile == Clock::duration::zero()) continue;
    time +=
        between(device_time(commands_[first].event, CL_PROFILING_COMMAND_START),
                device_time(commands_[last].event, CL_PROFILING_COMMAND_END), now - commands_[first].queued);
    first = last + 1;
  }
  return time;
}

// The device has its own clock. The one moment known on both is when the command was queued.
void Timeline::place(const Command& command, Stage::Name name, Time now) {
  const cl_ulong queued = device_time(command.event, CL_PROFILING_COMMAND_QUEUED);
  const cl_ulong started = device_time(command.event, CL_PROFILING_COMMAND_START);
  const cl_ulong ended = device_time(command.event, CL_PROFILING_COMMAND_END);
  const Clock::duration duration = between(started, ended, now - command.queued);
  for (Stage& stage : stages_) {
    if (stage.name == name) stage.start += command.compile;
  }
  extend({name, true, command.queued + between(queued, started, now - command.queued - duration), duration});
}

void Timeline::extend(const Stage& part) {
  const auto stage = std::find_if(stages_.begin(), stages_.end(),
                                  [&](const Stage& known) { return known.name == part.name; });
  if (stage == stages_.end()) return stages_.push_back(part);
  const Time end = std::max(stage->start + stage->duration, part.start + part.duration);
  stage->start = std::min(stage->start, part.start);
  stage->duration = end - stage->start;
  stage->on_device &= part.on_device;
}

std::vector<Stage> Timeline::stages() const {
  const Time now = Clock::now();
  std::vector<Stage> stages = stages_;
  std::sort(stages.begin(), stages.end(), [](const Stage& a, const Stage& b) { return a.name < b.name; });
  Time earliest = start_;
  for (Stage& stage : stages) {
    stage.start = std::clamp(stage.start, earliest, now);
    stage.duration = std::min(stage.duration, now - stage.start);
    earliest = stage.start + stage.duration;
  }
  return stages;
}

}  // namespace clserve::cl
