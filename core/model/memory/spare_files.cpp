#include "model/memory/spare_files.hpp"

#include <sys/mman.h>
#include <algorithm>
#include <thread>
#include <tuple>

#include "system/lending.hpp"
#include "system/thread.hpp"

namespace clserve {
namespace {

constexpr std::size_t most_spares = 4;
constexpr std::chrono::seconds spare_life{3};

}  // namespace

MappedFile& MappedFile::operator=(MappedFile&& other) noexcept {
  std::swap(file_, other.file_);
  std::swap(address_, other.address_);
  std::swap(size_, other.size_);
  return *this;
}

MappedFile::~MappedFile() {
  if (address_) ::munmap(address_, size_);
  if (file_) std::ignore = ::ftruncate(file_.get(), 0);
}

void SpareFiles::keep(MappedFile file) {
  if (was_lent_for_writing(file.descriptor()) && !take_back(file.descriptor())) return;
  {
    const std::lock_guard lock(mutex_);
    try {
      if (!expiring_) spawn_thread([spares = shared_from_this()] { spares->expire(); });
    } catch (const std::system_error&) {
      return;
    }
    expiring_ = true;
    bytes_ += file.size();
    spares_.push_back({std::move(file), Clock::now()});
  }
  drop(bytes_, {});
}

std::optional<MappedFile> SpareFiles::take(std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(spares_, size, [](const Spare& spare) { return spare.file.size(); });
  if (found == spares_.end()) return std::nullopt;
  MappedFile file = std::move(found->file);
  spares_.erase(found);
  bytes_ -= size;
  return file;
}

void SpareFiles::drop(std::uint64_t most_bytes, Time kept_before) {
  if (bytes_ == 0) return;
  std::list<Spare> dropped;  // outlives the lock: freeing gigabytes takes a while
  const std::lock_guard lock(mutex_);
  while (!spares_.empty() &&
         (bytes_ > most_bytes || spares_.size() > most_spares || spares_.front().since < kept_before)) {
    bytes_ -= spares_.front().file.size();
    dropped.splice(dropped.end(), spares_, spares_.begin());
  }
}

void SpareFiles::expire() {
  for (;;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    drop(UINT64_MAX, Clock::now() - spare_life);
    const std::lock_guard lock(mutex_);
    if (!(expiring_ = !spares_.empty())) return;
  }
}

}  // namespace clserve
