// Sends a job's launches to its worker in batches, on buffers that the worker holds meanwhile.
#pragma once

#include "custom/steps/check.hpp"

namespace clserve::user_kernel {

class LaunchQueue {
 public:
  // Launches, counted from the job's first.
  struct Range {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
  };
  struct Queued {
    const Step* step = nullptr;
    Rounds rounds;
  };

  // `first` has the program and the buffers. The launches `singled_out` go one by one, so that a fault is
  // known to be theirs.
  LaunchQueue(Session& session, Plan first, std::uint32_t steps, Range singled_out);

  // `places` says where each of the launch's buffers is now. Launches of one `version` are the same.
  void add(const Launch& launch, std::uint64_t version, const std::vector<std::uint32_t>& places,
           const Step& step, const Rounds& rounds);
  // Afterwards the buffers exist, and every launch has ended.
  void flush();
  // Gives what the launches printed.
  std::string finish(const std::vector<std::optional<Buffer::Destination>>& destinations);

  BlockPtr download(std::uint32_t place, std::uint64_t offset, std::uint64_t bytes);
  void upload(std::uint32_t place, const BlockPtr& content);

  const std::vector<double>& step_us() const { return step_us_; }
  std::uint64_t launches_done() const { return done_; }

  bool is_sending() const { return is_sending_; }
  // After a failure, the launches that may be to blame; none if it was no launch's.
  Range suspects(const Problem& problem) const;
  const Queued& queued(std::uint64_t launch) const { return queued_.at(launch - batch_start_); }
  const Launch& launch(std::uint64_t launch) const {
    return plan_.launches.at(plan_.series.value().order.at(launch - done_));
  }

  std::function<void()> on_progress = [] {};

 private:
  std::string send();

  Session& session_;
  Plan plan_;
  const Range singled_out_;
  std::vector<std::uint64_t> sizes_;                             // of the buffers
  std::map<std::vector<std::uint64_t>, std::uint32_t> in_plan_;  // by version and places
  std::vector<Queued> queued_;
  std::uint64_t batch_start_ = 0;
  std::uint64_t done_ = 0;
  bool is_sending_ = false;
  std::vector<double> step_us_;
};

}  // namespace clserve::user_kernel
