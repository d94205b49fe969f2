#include "model/budget.hpp"

#include <malloc.h>

#include <algorithm>

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

Problem out_of_bytes(std::uint64_t wanted, std::uint64_t used, std::uint64_t limit) {
  return {Code::OutOfMemory,
          str::format("This needs {} more memory, and {} of the {} allowed are in use. Delete stored "
                      "arrays, send less at a time, or raise --max-memory.",
                      str::byte_size(wanted), str::byte_size(used), str::byte_size(limit))};
}

Problem out_of_files(std::uint64_t limit) {
  return {Code::OutOfMemory,
          str::format("Each large array is an open file, and all {} that the daemon can spare are in use. "
                      "Delete stored arrays, or raise its limit on open files (ulimit -Hn).",
                      limit)};
}

// glibc keeps the pages of small blocks and texts for itself, while large blocks take their room in the
// budget.
void note_freed([[maybe_unused]] std::uint64_t amount, [[maybe_unused]] std::uint64_t limit) {
#ifdef __GLIBC__
  static std::atomic<std::uint64_t> since_trim = 0;
  if ((since_trim += amount) < std::max<std::uint64_t>(limit / 8, 32 << 20)) return;
  since_trim = 0;
  ::malloc_trim(0);
#endif
}

}  // namespace

Budget::Lease& Budget::Lease::operator=(Lease&& other) noexcept {
  std::swap(account_, other.account_);
  std::swap(amount_, other.amount_);
  return *this;
}

Budget::Lease::~Lease() {
  if (amount_ == 0) return;
  account_->used -= amount_;
  if (account_->resource == Resource::Bytes) note_freed(amount_, account_->limit);
}

void Budget::Lease::resize(std::uint64_t amount) {
  if (amount > amount_) {
    account_->charge(amount - amount_);
  } else {
    account_->used -= amount_ - amount;
  }
  amount_ = amount;
}

Budget::Lease Budget::take(std::uint64_t bytes) {
  Lease lease(bytes_);
  lease.resize(bytes);
  return lease;
}

Budget::Lease Budget::take_file() {
  Lease lease(files_);
  lease.resize(1);
  return lease;
}

void Budget::Account::charge(std::uint64_t amount) {
  for (;;) {
    std::uint64_t before = used;
    const std::uint64_t room = limit - before;
    if (amount <= room) {
      if (used.compare_exchange_weak(before, before + amount)) return;
    } else if (amount > limit || !budget.make_room_ || !budget.make_room_(resource, amount - room)) {
      throw resource == Resource::Bytes ? out_of_bytes(amount, before, limit) : out_of_files(limit);
    }
  }
}

}  // namespace clserve
