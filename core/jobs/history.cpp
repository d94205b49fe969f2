#include "jobs/history.hpp"

#include <algorithm>

#include "system/str.hpp"

namespace clserve {

void History::add(const std::shared_ptr<Job>& job) {
  Jobs forgotten;  // outlives the lock: freeing gigabytes takes a while
  const std::lock_guard lock(mutex_);
  by_id_.emplace(job->id(), jobs_.insert(jobs_.end(), job));
  auto next = jobs_.begin();
  for (std::size_t from_end = jobs_.size(); from_end > most_jobs; --from_end) {
    const auto old = next++;
    if ((*old)->arrivals_since_end() < most_jobs)
      continue;  // or a long job would go before its client saw it
    by_id_.erase((*old)->id());
    forgotten.splice(forgotten.end(), jobs_, old);
  }
}

std::shared_ptr<Job> History::find(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_id_.find(id);
  if (found != by_id_.end()) return *found->second;
  throw Problem(Code::NotFound,
                str::format("There is no job {}. Only the last {} since the daemon started are "
                            "remembered; GET /v1/jobs lists them.",
                            str::quote(id), most_jobs));
}

void History::forget(const std::string& id) {
  Jobs forgotten;
  const std::lock_guard lock(mutex_);
  if (const auto entry = by_id_.extract(id)) forgotten.splice(forgotten.end(), jobs_, entry.mapped());
}

std::vector<std::shared_ptr<Job>> History::newest(std::size_t limit) const {
  const std::lock_guard lock(mutex_);
  return {jobs_.rbegin(), std::next(jobs_.rbegin(), std::min(limit, jobs_.size()))};
}

bool History::make_room(Budget::Resource resource, std::uint64_t missing) {
  const std::lock_guard one_at_a_time(making_room_);
  std::vector<std::shared_ptr<Job>> chosen;
  std::uint64_t freeable = 0;
  {
    const std::lock_guard lock(mutex_);
    for (auto job = jobs_.begin(); job != jobs_.end() && freeable < missing; ++job) {
      const std::uint64_t held = (*job)->freeable(resource);
      if (held > 0) chosen.push_back(*job);
      freeable += held;
    }
  }
  if (freeable < missing) return false;
  for (const auto& job : chosen) job->give_way();
  return true;
}

}  // namespace clserve
