#include "custom/steps/launch_queue.hpp"

#include <algorithm>

namespace clserve::user_kernel {
namespace {

constexpr std::size_t most_queued = 4096;
constexpr std::size_t most_different = 1024;

}  // namespace

LaunchQueue::LaunchQueue(Session& session, Plan first, std::uint32_t steps, Range singled_out)
    : session_(session), plan_(std::move(first)), singled_out_(singled_out), step_us_(steps) {
  plan_.series = Series{.steps = steps, .is_last = false};
  for (const Buffer& buffer : plan_.buffers) sizes_.push_back(buffer.bytes);
}

void LaunchQueue::add(const Launch& launch, std::uint64_t version, const std::vector<std::uint32_t>& places,
                      const Step& step, const Rounds& rounds) {
  const std::uint64_t number = batch_start_ + queued_.size();
  const bool follows_a_cut = number >= singled_out_.first && number <= singled_out_.end;
  if (!queued_.empty() &&
      (follows_a_cut || queued_.size() == most_queued || in_plan_.size() == most_different))
    flush();
  std::vector<std::uint64_t> key{version};
  for (const Argument& argument : launch.arguments) {
    if (const auto* buffer = std::get_if<BufferArgument>(&argument)) key.push_back(places[buffer->index]);
  }
  const auto [entry, is_new] = in_plan_.try_emplace(std::move(key), plan_.launches.size());
  if (is_new) {
    for (Argument& argument : plan_.launches.emplace_back(launch).arguments) {
      if (auto* buffer = std::get_if<BufferArgument>(&argument)) buffer->index = places[buffer->index];
    }
  }
  plan_.series.value().order.push_back(entry->second);
  queued_.push_back({&step, rounds});
}

void LaunchQueue::flush() {
  if (!queued_.empty() || plan_.makes_buffers()) send();
}

std::string LaunchQueue::finish(const std::vector<std::optional<Buffer::Destination>>& destinations) {
  plan_.series.value().is_last = true;
  plan_.buffers.resize(sizes_.size());
  for (std::size_t place = 0; place < sizes_.size(); ++place) {
    plan_.buffers[place].bytes = sizes_[place];
    plan_.buffers[place].destination = destinations[place];
  }
  return send();
}

std::string LaunchQueue::send() {
  Series& series = plan_.series.value();
  PlanReport report;
  is_sending_ = true;
  do {
    session_.check_cancelled();
    report = session_.run(plan_);
    std::ranges::transform(step_us_, report.step_us, step_us_.begin(), std::plus());
    series.order.erase(series.order.begin(), series.order.begin() + report.launches_done);
    done_ += report.launches_done;
    on_progress();
    series.is_first = false;
    plan_.generators.clear();
    plan_.programs.clear();
    for (Buffer& buffer : plan_.buffers) buffer.source.reset();
    if (!series.is_last) plan_.buffers.clear();
  } while (!series.order.empty());
  is_sending_ = false;
  batch_start_ = done_;
  queued_.clear();
  in_plan_.clear();
  plan_.launches.clear();
  return std::move(report.printed);
}

BlockPtr LaunchQueue::download(std::uint32_t place, std::uint64_t offset, std::uint64_t bytes) {
  const std::shared_ptr<Block> block = Block::create(session_.budget(), bytes);
  if (bytes > 0)
    session_.run({.buffers = {{.bytes = bytes, .destination = {{block}}, .held = {{place, offset}}}}});
  return block;
}

void LaunchQueue::upload(std::uint32_t place, const BlockPtr& content) {
  if (content->size() > 0)
    session_.run({.buffers = {{.bytes = content->size(), .source = {{content}}, .held = {{place}}}}});
}

LaunchQueue::Range LaunchQueue::suspects(const Problem& problem) const {
  if (!is_sending_) return {};
  const std::uint64_t left = plan_.series.value().order.size();
  const auto [first, end] = session_.launches_in_flight();
  // Guard bands are looked at after a plan's last launch.
  const std::uint64_t from = problem.code == Code::OutOfBounds ? 0 : first;
  return {done_ + std::min<std::uint64_t>(from, left), done_ + std::min<std::uint64_t>(end, left)};
}

}  // namespace clserve::user_kernel
