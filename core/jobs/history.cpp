#include "jobs/history.hpp"

#include "system/str.hpp"

namespace clserve {
namespace {

// A hundred thousand may be due together, which no one arrival should pay for.
constexpr std::size_t most_removed_at_once = 64;
// A job's nodes in the lists and maps.
constexpr std::uint64_t entry_bytes = 400;

}  // namespace

void History::add(const std::shared_ptr<Job>& job, Client client) {
  bool stores = false;
  job->inspect([&](const JobState& state) { stores = !state.writes.empty(); });
  Entries removed;
  {
    const std::lock_guard lock(mutex_);
    ++arrivals_;
    by_id_.emplace(job->id(),
                   unfinished_.insert(unfinished_.end(), {job, &unfinished_, client == Client::ComesBack}));
    all_.emplace(job->number(), job);
    holding_.emplace(job->number(), job);
    if (stores) storing_.emplace(job->number(), job);
    remove_old(removed);
  }
  dispose(removed);
}

void History::note_ended(const Job& job) {
  const std::uint64_t bytes = entry_bytes + job.record_bytes();
  const std::lock_guard lock(mutex_);
  const auto found = by_id_.find(job.id());
  if (found == by_id_.end()) return;
  found->second->bytes = bytes;
  found->second->ended = Clock::now();
  move(found->second, recent_);
}

// Its client may want its outputs next.
void History::note_fetched(const Job& job) {
  const std::lock_guard lock(mutex_);
  const auto found = by_id_.find(job.id());
  if (found == by_id_.end() || !std::exchange(found->second->awaited, false)) return;
  if (found->second->list != &unfinished_) move(found->second, recent_);
}

void History::forget(const std::string& id) {
  Entries removed;
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = by_id_.find(id); found != by_id_.end()) remove(found->second, removed);
  }
  dispose(removed);
}

std::shared_ptr<Job> History::look_for(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second->job;
}

std::shared_ptr<Job> History::find(const std::string& id) const {
  if (std::shared_ptr<Job> job = look_for(id)) return job;
  throw Problem(
      Code::NotFound,
      str::format("There is no job {}. The daemon remembers the last {} since it started, and for a "
                  "while queued ones that nobody has fetched; GET /v1/jobs lists them.",
                  str::quote(id), most_jobs));
}

std::shared_ptr<Job> History::before(std::uint64_t number) const {
  const std::lock_guard lock(mutex_);
  const auto next = all_.lower_bound(number);
  return next == all_.begin() ? nullptr : std::prev(next)->second;
}

void History::move(Entries::iterator entry, Entries& to) {
  if (entry->list == &unfetched_) unfetched_bytes_ -= entry->bytes;
  if (&to == &unfetched_) unfetched_bytes_ += entry->bytes;
  to.splice(to.end(), *std::exchange(entry->list, &to), entry);
  entry->arrivals = arrivals_;
}

void History::remove(Entries::iterator entry, Entries& into) {
  move(entry, into);
  by_id_.erase(entry->job->id());
  all_.erase(entry->job->number());
}

void History::remove_old(Entries& into) {
  const auto may_remove = [&](const Entries& from) {
    return !from.empty() && into.size() < most_removed_at_once;
  };
  while (may_remove(recent_) && recent_.front().arrivals + most_jobs <= arrivals_) {
    recent_.front().awaited ? move(recent_.begin(), unfetched_) : remove(recent_.begin(), into);
  }
  while (may_remove(unfetched_) && (unfetched_.size() > limits_.jobs || unfetched_bytes_ > limits_.bytes ||
                                    Clock::now() - unfetched_.front().ended >= limits_.age)) {
    remove(unfetched_.begin(), into);
  }
}

// Frees outside the lock, as gigabytes take a while. Meanwhile the jobs stay in holding_, so that a request
// that is short of memory waits for them and is not refused.
void History::dispose(const Entries& removed) {
  for (const Entry& entry : removed) {
    entry.job->evict(Job::Eviction::All);
    const std::lock_guard lock(mutex_);
    holding_.erase(entry.job->number());
    storing_.erase(entry.job->number());
  }
}

std::uint64_t History::evictable(Budget::Resource resource, std::uint64_t enough) {
  return find_evictable(resource, Job::Eviction::All, enough, [](Job&) {});
}

void History::evict(Budget::Resource resource, std::uint64_t amount) {
  for (const Job::Eviction eviction : {Job::Eviction::Replaced, Job::Eviction::All}) {
    amount -=
        std::min(amount, find_evictable(resource, eviction, amount, [&](Job& job) { job.evict(eviction); }));
  }
}

// Goes through the jobs that can free something, oldest first, until that adds up to `enough`.
std::uint64_t History::find_evictable(Budget::Resource resource, Job::Eviction eviction, std::uint64_t enough,
                                      const std::function<void(Job&)>& found) {
  std::uint64_t total = 0;
  for (std::uint64_t number = 0; total < enough;) {
    std::unique_lock lock(mutex_);
    const auto next = holders(eviction).upper_bound(number);
    if (next == holders(eviction).end()) break;
    number = next->first;
    const std::shared_ptr<Job> job = next->second;
    lock.unlock();
    const std::optional<std::uint64_t> amount = job->freeable(resource, eviction);
    if (amount > 0U) found(*job);
    total += amount.value_or(0);
    if (amount) continue;
    lock.lock();
    holders(eviction).erase(number);
  }
  return total;
}

}  // namespace clserve
