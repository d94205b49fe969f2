#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "model/budget.hpp"
#include "system/descriptor.hpp"

namespace clserve {

// Bytes that are written once and then only read. A large block is a file in memory, which a worker
// maps. A small one travels inside messages, as a descriptor each would soon run out.
class Block {
 public:
  static constexpr std::uint64_t largest_small = 64 * 1024;

  // `size` zeros. Throws out_of_memory.
  static std::shared_ptr<Block> create(Budget& budget, std::uint64_t size);
  // With any content, for what overwrites all of it.
  static std::shared_ptr<Block> create_for_overwrite(Budget& budget, std::uint64_t size);
  static std::shared_ptr<Block> copy_of(Budget& budget, std::string_view content);

  // A worker's view of one of the daemon's blocks.
  static std::shared_ptr<Block> view(std::uint64_t id, std::string content);
  // One that is only read is mapped at its first use, which never comes if the device has a copy.
  static std::shared_ptr<Block> view(std::uint64_t id, Descriptor file, std::uint64_t size, bool writable);

  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  // Never given to another block.
  std::uint64_t id() const { return id_; }
  std::uint64_t size() const { return size_; }
  // A shared block starts on a page boundary.
  bool shared() const { return size_ > largest_small; }
  // A worker's view has one until it is mapped.
  int descriptor() const { return unmapped_ ? unmapped_.get() : file_.descriptor(); }

  const char* data() const { return shared() ? mapping() : small_.data(); }
  char* data() { return shared() ? mapping() : small_.data(); }
  std::string_view bytes() const { return {data(), static_cast<std::size_t>(size_)}; }

  template <class T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(data()), static_cast<std::size_t>(size_ / sizeof(T))};
  }
  template <class T>
  std::span<T> as() {
    return {reinterpret_cast<T*>(data()), static_cast<std::size_t>(size_ / sizeof(T))};
  }

  // Once it is certain that no worker writes to it any more: its pages may serve a later block.
  void allow_reuse(Budget& budget) { spares_ = budget.spares(); }

  // Gives a part its pages at once, which is much quicker than a fault for each.
  void prefault(std::uint64_t offset, std::uint64_t bytes) const;

 private:
  friend class BlockWriter;

  Block(std::uint64_t id, std::uint64_t size) : id_(id), size_(size) {}
  char* mapping() const;

  std::uint64_t id_;
  std::uint64_t size_;
  Budget::Lease lease_;
  std::string small_;
  Budget::Lease file_lease_;
  mutable MappedFile file_;
  mutable Descriptor unmapped_;
  mutable std::atomic<bool> mapped_ = true;
  std::shared_ptr<SpareFiles> spares_;
};

using BlockPtr = std::shared_ptr<const Block>;

// Fills a block from a stream, without holding its bytes twice. Throws out_of_memory.
class BlockWriter {
 public:
  // `expected` bytes are taken from the budget at once, so that what cannot fit is refused early.
  explicit BlockWriter(Budget& budget, std::uint64_t expected = 0);

  // Small appends are gathered, so each is cheap.
  void append(std::string_view bytes);
  std::uint64_t size() const { return written_ + pending_.size(); }
  std::shared_ptr<Block> finish();

 private:
  void reserve(std::uint64_t bytes);
  void write(std::string_view bytes);

  Budget* budget_;
  Budget::Lease lease_;
  std::uint64_t reserved_ = 0;
  std::uint64_t written_ = 0;
  std::string pending_;
  Budget::Lease file_lease_;
  Descriptor file_;
};

}  // namespace clserve
