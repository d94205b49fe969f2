#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <mutex>
#include <string>
#include <utility>

#include "model/memory/spare_files.hpp"

namespace clserve {

// What arrays, uploads and results may hold together: memory (--max-memory), and the open files that
// the large ones lie in.
class Budget {
  struct Account;

 public:
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();
  enum class Resource { Bytes, Files };

  // What holds room that it can do without. Any thread may call it.
  class Evictor {
   public:
    virtual ~Evictor() = default;
    // What it could free now. It may stop counting at `enough`.
    virtual std::uint64_t evictable(Resource resource, std::uint64_t enough) = 0;
    virtual void evict(Resource resource, std::uint64_t amount) = 0;
  };

  // An amount that counts against the budget for as long as this lives.
  class Lease {
   public:
    Lease() = default;
    explicit Lease(Budget& budget, Resource resource = Resource::Bytes)
        : account_(resource == Resource::Bytes ? &budget.memory_->bytes_ : &budget.memory_->files_) {}
    Lease(Lease&& other) noexcept : account_(other.account_), amount_(std::exchange(other.amount_, 0)) {}
    Lease& operator=(Lease&& other) noexcept;
    ~Lease();

    // Throws out_of_memory if the new amount does not fit, and then holds nothing: of two that grow side by
    // side, the second must not be refused while the first is on its way out.
    void resize(std::uint64_t amount);
    // Evicts nothing. False, with no change, if the new amount does not fit.
    bool try_resize(std::uint64_t amount);
    std::uint64_t amount() const { return amount_; }
    // Takes over another lease of the same resource.
    void add(Lease more) { amount_ += std::exchange(more.amount_, 0); }

   private:
    Account* account_ = nullptr;
    std::uint64_t amount_ = 0;
  };

  explicit Budget(std::uint64_t bytes = unlimited, std::uint64_t files = unlimited)
      : bytes_{*this, Resource::Bytes, bytes}, files_{*this, Resource::Files, files} {}

  // Where room is made when a lease does not fit, if enough can be.
  void evict_from(Evictor& evictor) { evictor_ = &evictor; }

  // Makes this a budget for what memory has no room for: its large blocks are drafts in that folder. Its
  // leases are memory's.
  void overflow_from(Budget& memory, std::string folder);
  // This one if it has room for that much, or if nothing overflows from it.
  Budget& or_disk(std::uint64_t bytes);
  // Empty for memory.
  const std::string& folder() const { return folder_; }

  // Both throw out_of_memory if there is no room.
  Lease take(std::uint64_t bytes);
  Lease take_file();

  // Throws as `take` would, but takes and evicts nothing.
  void check_room(std::uint64_t bytes) const;

  // They lie in the room that nothing else uses, and give it up at once.
  const std::shared_ptr<SpareFiles>& spares() const { return spares_; }

  // In bytes.
  std::uint64_t limit() const { return bytes_.limit; }
  std::uint64_t used() const { return bytes_.used; }
  std::uint64_t evictable() const { return bytes_.evictable(unlimited); }

 private:
  struct Account {
    bool try_charge(std::uint64_t amount);
    std::uint64_t missing(std::uint64_t amount) const;
    std::uint64_t evictable(std::uint64_t enough) const;
    bool has_room(std::uint64_t amount) const;
    void check_room(std::uint64_t amount) const;

    const Budget& budget;
    const Resource resource;
    const std::uint64_t limit;
    std::atomic<std::uint64_t> used = 0;
    std::mutex shortage;  // dealt with for one lease at a time, so that no more is evicted than all need
  };

  Account bytes_;
  Account files_;
  Evictor* evictor_ = nullptr;
  Budget* memory_ = this;
  Budget* disk_ = this;
  std::string folder_;
  std::shared_ptr<SpareFiles> spares_ = std::make_shared<SpareFiles>();
};

}  // namespace clserve
