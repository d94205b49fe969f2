#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include "jobs/job.hpp"

namespace clserve {

// How long, and how many, ended jobs are remembered that nobody has fetched.
struct UnfetchedLimits {
  std::uint64_t bytes = Budget::unlimited;  // of their records
  std::size_t jobs = 100'000;
  Seconds age{3600};
};

// Remembers each job until `most_jobs` others have arrived since it ended. An asynchronous job counts from
// its first fetch instead, and until then is kept as long as UnfetchedLimits allow. Safe for any thread.
class History final : public Budget::Evictor {
 public:
  static constexpr std::size_t most_jobs = 1000;
  enum class Client { Waits, ComesBack };

  explicit History(UnfetchedLimits limits = {}) : limits_(limits) {}

  void add(const std::shared_ptr<Job>& job, Client client);
  void note_ended(const Job& job);
  void note_fetched(const Job& job);
  void forget(const std::string& id);

  // Null if there is none.
  std::shared_ptr<Job> look_for(const std::string& id) const;
  // Throws not_found.
  std::shared_ptr<Job> find(const std::string& id) const;
  // The newest job with a lower number, if there is one.
  std::shared_ptr<Job> before(std::uint64_t number) const;

  // Outputs that were stored and then replaced are evicted first, and then those of the oldest jobs.
  std::uint64_t evictable(Budget::Resource resource, std::uint64_t enough) override;
  void evict(Budget::Resource resource, std::uint64_t amount) override;

 private:
  struct Entry {
    std::shared_ptr<Job> job;
    std::list<Entry>* list = nullptr;  // that it is in
    bool awaited = false;              // by a client that has yet to see it ended
    std::uint64_t arrivals = 0;        // arrivals_ when it ended, or was fetched
    Time ended;
    std::uint64_t bytes = 0;
  };
  using Entries = std::list<Entry>;
  using ByNumber = std::map<std::uint64_t, std::shared_ptr<Job>>;

  void move(Entries::iterator entry, Entries& to);
  void remove(Entries::iterator entry, Entries& into);
  void remove_old(Entries& into);
  void dispose(const Entries& removed);
  ByNumber& holders(Job::Eviction eviction) { return eviction == Job::Eviction::All ? holding_ : storing_; }
  std::uint64_t find_evictable(Budget::Resource resource, Job::Eviction eviction, std::uint64_t enough,
                               const std::function<void(Job&)>& found);

  const UnfetchedLimits limits_;
  mutable std::mutex mutex_;
  std::uint64_t arrivals_ = 0;
  Entries unfinished_;
  Entries recent_;     // oldest first
  Entries unfetched_;  // likewise; they would be forgotten but for their clients
  std::uint64_t unfetched_bytes_ = 0;
  std::unordered_map<std::string, Entries::iterator> by_id_;
  ByNumber all_;
  // Those that may have something to evict, so that a shortage need not look through all.
  ByNumber holding_;
  ByNumber storing_;
};

}  // namespace clserve
