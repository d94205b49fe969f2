#include "model/budget.hpp"

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve {

Budget::Lease& Budget::Lease::operator=(Lease&& other) noexcept {
  std::swap(budget_, other.budget_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

Budget::Lease::~Lease() {
  if (budget_) budget_->used_ -= bytes_;
}

void Budget::Lease::resize(std::uint64_t bytes) {
  if (bytes > bytes_) {
    budget_->charge(bytes - bytes_);
  } else {
    budget_->used_ -= bytes_ - bytes;
  }
  bytes_ = bytes;
}

Budget::Lease Budget::take(std::uint64_t bytes) {
  Lease lease(*this);
  lease.resize(bytes);
  return lease;
}

void Budget::charge(std::uint64_t bytes) {
  for (;;) {
    std::uint64_t used = used_;
    const std::uint64_t room = limit_ - used;
    if (bytes <= room) {
      if (used_.compare_exchange_weak(used, used + bytes)) return;
    } else if (bytes > limit_ || !make_room_ || !make_room_(bytes - room)) {
      throw Problem(
          Code::OutOfMemory,
          str::format("This needs {} more memory, and {} of the {} allowed are in use. Delete stored "
                      "arrays, send less at a time, or raise --max-memory.",
                      str::byte_size(bytes), str::byte_size(used), str::byte_size(limit_)));
    }
  }
}

}  // namespace clserve
