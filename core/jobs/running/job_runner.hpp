#pragma once

#include "jobs/devices/fleet.hpp"
#include "jobs/history.hpp"
#include "jobs/service.hpp"
#include "jobs/stored/store_order.hpp"

namespace clserve {

// Takes a job from its request to its end. Each job has a thread: its request's, or one of its own.
class JobRunner {
 public:
  JobRunner(const ServiceOptions& options, Budget& budget, StoreOrder& order, History& history, Fleet& fleet)
      : options_(options), budget_(budget), order_(order), history_(history), fleet_(fleet) {}

  JobState run(Request request, Arrival arrival);
  JobState start(Request request, Arrival arrival);
  void cancel(Job& job);

  void check_not_stopping() const;
  void stop();

 private:
  class Admission;
  struct Accepted;

  std::unique_ptr<Accepted> accept(Request request, Arrival arrival, bool async);
  void enqueue(Accepted& accepted, Request request);
  void await_earlier_jobs(Accepted& accepted);
  Seconds timeout_for(const Request& request) const;
  void execute(Accepted& accepted);
  void wind_up(const Accepted& accepted);
  Problem with_full_disk(Problem problem) const;
  Outcome run_somewhere(Accepted& accepted);
  bool move_from_failed_device(Accepted& accepted, const Problem& problem);
  void conclude(Accepted& accepted, Outcome outcome);
  void succeed(Accepted& accepted, Outcome outcome);

  const ServiceOptions& options_;
  Budget& budget_;
  StoreOrder& order_;
  History& history_;
  Fleet& fleet_;

  std::mutex mutex_;
  std::condition_variable all_finished_;
  std::uint64_t unfinished_ = 0;
  std::atomic<bool> stopping_ = false;
};

}  // namespace clserve
