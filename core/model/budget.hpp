#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>

namespace clserve {

// What arrays, uploads and results may hold together: memory (--max-memory), and the open files that
// the large ones lie in.
class Budget {
  struct Account;

 public:
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();
  enum class Resource { Bytes, Files };

  // An amount that counts against the budget for as long as this lives.
  class Lease {
   public:
    Lease() = default;
    explicit Lease(Budget& budget) : Lease(budget.bytes_) {}
    Lease(Lease&& other) noexcept : account_(other.account_), amount_(std::exchange(other.amount_, 0)) {}
    Lease& operator=(Lease&& other) noexcept;
    ~Lease();

    // Throws out_of_memory if the new amount does not fit.
    void resize(std::uint64_t amount);

   private:
    friend class Budget;
    explicit Lease(Account& account) : account_(&account) {}

    Account* account_ = nullptr;
    std::uint64_t amount_ = 0;
  };

  explicit Budget(std::uint64_t bytes = unlimited, std::uint64_t files = unlimited)
      : bytes_{*this, Resource::Bytes, bytes}, files_{*this, Resource::Files, files} {}

  // `make_room` is asked to free what is missing when a lease does not fit. False: it cannot.
  using MakeRoom = std::function<bool(Resource, std::uint64_t missing)>;
  void on_shortage(MakeRoom make_room) { make_room_ = std::move(make_room); }

  // Both throw out_of_memory if there is no room.
  Lease take(std::uint64_t bytes);
  Lease take_file();

  // In bytes.
  std::uint64_t limit() const { return bytes_.limit; }
  std::uint64_t used() const { return bytes_.used; }

 private:
  struct Account {
    void charge(std::uint64_t amount);

    const Budget& budget;
    const Resource resource;
    const std::uint64_t limit;
    std::atomic<std::uint64_t> used = 0;
  };

  Account bytes_;
  Account files_;
  MakeRoom make_room_;
};

}  // namespace clserve
