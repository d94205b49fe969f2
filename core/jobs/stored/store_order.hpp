#pragma once

#include <condition_variable>
#include <functional>
#include <list>

#include "jobs/stored/array_store.hpp"
#include "model/requests/request.hpp"

namespace clserve {

// Which unfinished jobs will store which names, and so which arrays a job gets. Safe for any thread.
//
// A job takes the stored arrays as they are when it arrives. An ordered one then waits for the earlier jobs
// that will store one of its names, and each of those hands it what it stored. So nothing that comes later
// can change what it reads, and nothing has to wait for it to read.
class StoreOrder {
 public:
  using Arrays = std::map<std::string, Array>;

  // One job's dealings with stored arrays, from its arrival to its end.
  class Claim {
   public:
    // Throws not_found for an array that does not exist, unless the job waits for one that will store it.
    Claim(StoreOrder& order, std::uint64_t job, Request& request);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { order_.withdraw(job_); }

    const std::set<std::string>& reads() const { return reads_; }
    const std::set<std::string>& writes() const { return writes_; }
    // One for each name that an earlier job had yet to store, or ended without storing.
    std::set<std::string> warnings() const;

    bool must_wait() const;
    // `check` may throw to end the wait. It is called again after `withdraw` and `wake_all`.
    void await(const std::function<void()>& check);
    // Once there is nothing to wait for: moves the stored arrays into the request. Throws not_found.
    void resolve(Request& request);
    // The slow part of storing, which changes nothing yet.
    void prepare(const Arrays& arrays) { prepared_ = order_.arrays_.prepare(arrays); }
    // Stores what was prepared, all or none, and lets the jobs that waited go on.
    void store(const Arrays& arrays);

   private:
    friend class StoreOrder;
    bool follows(const Claim& earlier) const;
    void take(const StoredName& stored, const Request& request);
    void warn_of_races();
    void inherit(const Claim& earlier, const Arrays& stored, std::vector<StoredArray>& replaced);

    StoreOrder& order_;
    const std::uint64_t job_;
    const bool ordered_;
    std::set<std::string> reads_;
    const std::set<std::string> writes_;
    std::set<std::string> warnings_;

    std::map<std::string, StoredArray> arrays_;
    ArrayStore::Prepared prepared_;
    std::size_t awaited_ = 0;
    std::condition_variable wake_;
  };

  explicit StoreOrder(ArrayStore& arrays) : arrays_(arrays) {}

  // For a job that will store nothing after all.
  void withdraw(std::uint64_t job) { leave(job, {}); }
  void wake_all();
  bool will_store(const std::string& name) const;

 private:
  void leave(std::uint64_t job, const Arrays& stored);
  bool is_claimed(const std::string& name) const;

  ArrayStore& arrays_;
  mutable std::mutex mutex_;
  std::list<Claim*> claims_;  // of the jobs that will store or that wait, oldest first
};

}  // namespace clserve
