#include "jobs/history.hpp"

#include <algorithm>

#include "system/str.hpp"

namespace clserve {

void History::add(const std::shared_ptr<Job>& job) {
  Jobs forgotten;  // outlives the lock: freeing gigabytes takes a while
  const std::lock_guard lock(mutex_);
  by_id_.emplace(job->id(), jobs_.insert(jobs_.end(), job));
  // Only jobs older than the last most_jobs may go, and only once they have ended.
  auto next = jobs_.begin();
  for (std::size_t from_end = jobs_.size(); from_end > most_jobs; --from_end) {
    const auto old = next++;
    if (!(*old)->ended()) continue;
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

bool History::make_room(std::uint64_t bytes) {
  const std::lock_guard one_at_a_time(making_room_);
  std::vector<std::shared_ptr<Job>> chosen;
  std::uint64_t freeable = 0;
  {
    const std::lock_guard lock(mutex_);
    for (auto job = jobs_.begin(); job != jobs_.end() && freeable < bytes; ++job) {
      const std::uint64_t held = (*job)->freeable_bytes();
      if (held > 0) chosen.push_back(*job);
      freeable += held;
    }
  }
  if (freeable < bytes) return false;
  for (const auto& job : chosen) job->give_way();
  return true;
}

}  // namespace clserve
