#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "system/clock.hpp"
#include "system/descriptor.hpp"

namespace clserve {

// A file in memory, mapped whole. Its pages are freed with it, even if a worker still maps them.
class MappedFile {
 public:
  MappedFile() = default;
  explicit MappedFile(Descriptor file) : file_(std::move(file)) {}
  MappedFile(MappedFile&& other) noexcept { *this = std::move(other); }
  MappedFile& operator=(MappedFile&& other) noexcept;
  ~MappedFile();

  void adopt(char* address, std::uint64_t size) {
    address_ = address;
    size_ = size;
  }

  int descriptor() const { return file_.get(); }
  char* address() const { return address_; }
  std::uint64_t size() const { return size_; }

 private:
  Descriptor file_;
  char* address_ = nullptr;
  std::uint64_t size_ = 0;
};

// The files of results that are gone, kept for a few seconds: getting fresh pages takes longer than filling
// them. Safe for any thread.
class SpareFiles : public std::enable_shared_from_this<SpareFiles> {
 public:
  void keep(MappedFile file);
  std::optional<MappedFile> take(std::uint64_t size);
  void shrink_to(std::uint64_t bytes) { drop(bytes, {}); }

 private:
  struct Spare {
    MappedFile file;
    Time since;
  };

  void drop(std::uint64_t most_bytes, Time kept_before);
  void expire();

  std::mutex mutex_;
  std::list<Spare> spares_;  // the oldest first
  std::atomic<std::uint64_t> bytes_ = 0;
  bool expiring_ = false;
};

}  // namespace clserve
