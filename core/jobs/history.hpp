#pragma once

#include <list>
#include <unordered_map>

#include "jobs/job.hpp"

namespace clserve {

// The jobs that have not ended, and the latest that have. Safe for any thread.
class History {
 public:
  static constexpr std::size_t most_jobs = 1000;

  void add(const std::shared_ptr<Job>& job);
  // Throws not_found.
  std::shared_ptr<Job> find(const std::string& id) const;
  void forget(const std::string& id);
  std::vector<std::shared_ptr<Job>> newest(std::size_t limit) const;

  // Has the oldest outputs give way until `bytes` are free. If that many cannot be freed, none are.
  bool make_room(std::uint64_t bytes);

 private:
  using Jobs = std::list<std::shared_ptr<Job>>;

  mutable std::mutex mutex_;
  Jobs jobs_;  // oldest first
  std::unordered_map<std::string, Jobs::iterator> by_id_;
  std::mutex making_room_;
};

}  // namespace clserve
