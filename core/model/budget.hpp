#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>

namespace clserve {

// The memory that arrays, uploads and results may hold together (--max-memory).
class Budget {
 public:
  // Bytes that count against the budget for as long as this lives.
  class Lease {
   public:
    Lease() = default;
    explicit Lease(Budget& budget) : budget_(&budget) {}
    Lease(Lease&& other) noexcept : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}
    Lease& operator=(Lease&& other) noexcept;
    ~Lease();

    // Throws out_of_memory if the new size does not fit.
    void resize(std::uint64_t bytes);

   private:
    Budget* budget_ = nullptr;
    std::uint64_t bytes_ = 0;
  };

  explicit Budget(std::uint64_t limit = std::numeric_limits<std::uint64_t>::max()) : limit_(limit) {}

  // `make_room(bytes)` is asked to free that much when a lease does not fit. False: it cannot.
  void on_shortage(std::function<bool(std::uint64_t)> make_room) { make_room_ = std::move(make_room); }

  // Throws out_of_memory if the bytes do not fit.
  Lease take(std::uint64_t bytes);

  std::uint64_t limit() const { return limit_; }
  std::uint64_t used() const { return used_; }

 private:
  void charge(std::uint64_t bytes);

  const std::uint64_t limit_;
  std::atomic<std::uint64_t> used_ = 0;
  std::function<bool(std::uint64_t)> make_room_;
};

}  // namespace clserve
