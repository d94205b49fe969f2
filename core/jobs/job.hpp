#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "jobs/job_state.hpp"

namespace clserve {

// One job's record, which its own thread writes and any thread reads.
class Job {
 public:
  // What to evict of an ended job: only the outputs that it stored and that have lost their names since,
  // or all its arrays and long texts.
  enum class Eviction { Replaced, All };

  // Gives the job its id and its time of creation.
  explicit Job(JobState state);

  // From 1 on, in the order of arrival.
  std::uint64_t number() const { return number_; }
  const std::string& id() const { return id_; }
  void move_to(std::uint32_t device, const std::string& name);

  // Waits at most `patience` for the job to end.
  JobState state(Seconds patience = {}) const;
  // Makes no copy, which would keep the outputs from being evicted.
  void inspect(const std::function<void(const JobState&)>& look) const;
  bool ended() const { return ended_; }

  // Changes the state, unless the job has ended.
  void update(const std::function<void(JobState&)>& change);
  void record(Stage stage);
  void name_kernel(const std::string& name);
  // Keeps the first few, each once.
  void warn(std::string sentence);

  // Ends the job as `conclude` says, unless it has ended already, as a cancelled job has. If `conclude`
  // throws, the job goes on.
  void end(const std::function<void(JobState&)>& conclude);
  void fail(const Problem& problem, std::string printed = {}, std::shared_ptr<const Outcome> findings = {});

  // Counts the text that the ended job keeps against the budget, or drops it if there is no room.
  void charge_text(Budget& budget);
  // What evict would free now; nothing once it can never free any.
  std::optional<std::uint64_t> freeable(Budget::Resource resource, Eviction eviction) const;
  void evict(Eviction eviction);
  // About the memory that the record takes, beside what the budget counts.
  std::uint64_t record_bytes() const;

 private:
  std::uint64_t text_bytes() const;

  const std::uint64_t number_;
  const std::string id_;
  mutable std::mutex mutex_;
  mutable std::condition_variable has_ended_;
  std::atomic<bool> ended_ = false;
  JobState state_;
  std::optional<Budget::Lease> text_lease_;
};

}  // namespace clserve
