#pragma once

#include <list>
#include <unordered_map>

#include "jobs/job.hpp"

namespace clserve {

// Each job, until `most_jobs` others have arrived since it ended. Safe for any thread.
class History {
 public:
  static constexpr std::size_t most_jobs = 1000;

  void add(const std::shared_ptr<Job>& job);
  // Throws not_found.
  std::shared_ptr<Job> find(const std::string& id) const;
  void forget(const std::string& id);
  std::vector<std::shared_ptr<Job>> newest(std::size_t limit) const;

  // Has the oldest outputs give way until `missing` is free. If that much cannot be freed, nothing is.
  bool make_room(Budget::Resource resource, std::uint64_t missing);

 private:
  using Jobs = std::list<std::shared_ptr<Job>>;

  mutable std::mutex mutex_;
  Jobs jobs_;  // oldest first
  std::unordered_map<std::string, Jobs::iterator> by_id_;
  std::mutex making_room_;
};

}  // namespace clserve
