#include "worker/series.hpp"

#include <algorithm>

namespace clserve {
namespace {

constexpr std::uint32_t most_in_flight = 512;
constexpr auto longest_time_slice = std::chrono::milliseconds(250);

// Launches of one step that follow each other are timed as one, by the events of the first and the last.
void run_batch(Launcher& launcher, const Series& series, std::vector<Clock::duration>& latest,
               std::vector<double>& step_us) {
  cl::Timeline& timeline = launcher.queue.timeline;
  const auto launch_at = [&](std::uint32_t place) -> const Launch& {
    return launcher.plan.launches[series.order[place]];
  };
  std::vector<std::pair<std::uint32_t, std::uint32_t>> spans;  // a step, and its launches
  for (std::uint32_t place = launcher.launches_done, first = place; place < launcher.launches_queued;
       ++place) {
    const Launch& launch = launch_at(place);
    const bool is_last = place + 1 == launcher.launches_queued;
    const bool ends_span = is_last || launch_at(place + 1).step != launch.step;
    const bool bounds_batch = is_last || place == launcher.launches_done;
    launcher.enqueue(launch, bounds_batch ? cl::Timeline::Label(Stage::Name::Kernel) : std::nullopt,
                     ends_span || place == first);
    if (!ends_span) continue;
    timeline.end_pass(spans.emplace_back(launch.step, place + 1 - first).second);
    first = place + 1;
  }
  timeline.settle();
  launcher.launches_done = launcher.launches_queued;
  const std::vector<double> span_us = timeline.take_pass_us();
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const auto [step, launches] = spans[i];
    step_us[step] += span_us[i];
    latest[step] = std::chrono::nanoseconds(static_cast<std::int64_t>(span_us[i] * 1000 / launches) + 1);
  }
}

}  // namespace

// A step's first launch goes alone, and batches grow by degrees, since a first round is often unlike the
// others.
std::vector<double> run_series(Launcher& launcher, const Series& series,
                               std::vector<Clock::duration>& latest) {
  const std::vector<Launch>& launches = launcher.plan.launches;
  const std::uint32_t& done = launcher.launches_done;
  std::uint32_t& queued = launcher.launches_queued;
  latest.resize(series.steps);
  std::vector<double> step_us(series.steps);
  std::vector<bool> is_ready(launches.size());
  for (std::size_t i = 0; i < launches.size(); ++i) is_ready[i] = launcher.is_compiled(launches[i]);
  const Time began = Clock::now();
  for (std::uint32_t most = series.is_first ? 1 : most_in_flight; done < series.order.size();
       most = std::min(most * 8, most_in_flight)) {
    const Clock::duration spent = Clock::now() - began;
    const bool should_yield =
        spent >= longest_time_slice || (spent >= protocol::pulse_interval && launcher.others_wait());
    if (done > 0 && (should_yield || !is_ready.at(series.order[done]))) break;
    Clock::duration expected{};
    const auto fits = [&](std::uint32_t place) {
      const Clock::duration time = latest.at(launches.at(series.order[place]).step);
      expected += time == Clock::duration::zero() ? Clock::duration(protocol::pulse_interval) : time;
      return place == done || (expected < protocol::pulse_interval && is_ready.at(series.order[place]));
    };
    while (queued < std::min<std::size_t>(series.order.size(), done + most) && fits(queued)) ++queued;
    launcher.pulse(true);
    run_batch(launcher, series, latest, step_us);
    is_ready[series.order.front()] = true;
  }
  return step_us;
}

}  // namespace clserve
