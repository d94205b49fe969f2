#include "model/memory/budget.hpp"

#include <malloc.h>

#include <algorithm>

#include "model/memory/disk_file.hpp"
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
          str::format("Each large array is an open file, as each connection is, and all {} that the daemon "
                      "can spare are in use. "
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
  if (try_resize(amount)) return;
  const std::lock_guard one_at_a_time(account_->shortage);
  while (!try_resize(amount)) {
    try {
      account_->check_room(amount - amount_);
    } catch (const Problem&) {
      try_resize(0);
      throw;
    }
    if (Evictor* evictor = account_->budget.evictor_)
      evictor->evict(account_->resource, account_->missing(amount - amount_));
  }
}

bool Budget::Lease::try_resize(std::uint64_t amount) {
  if (amount <= amount_) {
    account_->used -= amount_ - amount;
  } else if (!account_->try_charge(amount - amount_)) {
    return false;
  }
  amount_ = amount;
  return true;
}

void Budget::overflow_from(Budget& memory, std::string folder) {
  memory.disk_ = this;
  memory_ = &memory;
  folder_ = std::move(folder);
}

Budget& Budget::or_disk(std::uint64_t bytes) {
  return disk_ == this || bytes_.has_room(bytes) ? *this : *disk_;
}

void Budget::check_room(std::uint64_t bytes) const {
  folder_.empty() ? bytes_.check_room(bytes) : check_disk_room(folder_, bytes);
}

Budget::Lease Budget::take(std::uint64_t bytes) {
  Lease lease(*this);
  lease.resize(bytes);
  return lease;
}

Budget::Lease Budget::take_file() {
  Lease lease(*this, Resource::Files);
  lease.resize(1);
  return lease;
}

bool Budget::Account::try_charge(std::uint64_t amount) {
  for (std::uint64_t before = used; amount <= limit - before;) {
    if (!used.compare_exchange_weak(before, before + amount)) continue;
    if (resource == Resource::Bytes) budget.spares_->shrink_to(limit - before - amount);
    return true;
  }
  return false;
}

std::uint64_t Budget::Account::missing(std::uint64_t amount) const {
  return amount - std::min(amount, limit - used);
}

std::uint64_t Budget::Account::evictable(std::uint64_t enough) const {
  return budget.evictor_ ? budget.evictor_->evictable(resource, enough) : 0;
}

bool Budget::Account::has_room(std::uint64_t amount) const {
  const std::uint64_t wanted = missing(amount);
  if (wanted == 0) return true;
  const std::uint64_t spare = evictable(wanted);
  // What the count did not find, another thread may have freed meanwhile.
  return amount <= limit && spare >= std::min(wanted, missing(amount));
}

void Budget::Account::check_room(std::uint64_t amount) const {
  if (has_room(amount)) return;
  if (resource == Resource::Files) throw out_of_files(limit);
  const std::uint64_t spare = evictable(unlimited);
  const std::uint64_t in_all = used;
  throw out_of_bytes(amount, in_all - std::min(spare, in_all), limit);
}

}  // namespace clserve
