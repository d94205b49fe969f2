#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/memory/backing.hpp"

namespace clserve {

// What a device knows a block by. Its copies stay for as long as anything holds this.
struct Identity {
  static std::shared_ptr<Identity> create(std::uint64_t length = 0);

  const std::uint64_t number;
  std::atomic<std::uint64_t> length;  // of the longest block that has it
};

// Bytes that are written once and then only read. A large block is a file, in memory or on disk, which a
// worker maps. A small one travels inside messages, as a descriptor each would soon run out.
class Block {
 public:
  static constexpr std::uint64_t largest_small = 64 * 1024;

  // Two blocks that share either have the same bytes as far as both go.
  struct Names {
    std::shared_ptr<Identity> pages = Identity::create();  // and they lie in the same file
    std::shared_ptr<Identity> content;

    static Names fresh(std::uint64_t size) { return {.content = Identity::create(size)}; }
    // For the next version. It keeps these names, unless a longer block has them already.
    Names lengthened(std::uint64_t from, std::uint64_t to) const;
  };

  // `size` zeros. Throws out_of_memory.
  static std::shared_ptr<Block> create(Budget& budget, std::uint64_t size);
  // With any content, for what overwrites all of it.
  static std::shared_ptr<Block> create_for_overwrite(Budget& budget, std::uint64_t size);
  static std::shared_ptr<Block> copy_of(Budget& budget, std::string_view content);
  // Both in one. That takes time and room only for `back`, unless `front` is small or has been joined before.
  static std::shared_ptr<Block> joined(Budget& budget, const Block& front, const Block& back);

  // Of bytes that are there already: a stored array's, or a worker's view of one of the daemon's blocks.
  static std::shared_ptr<Block> view(Names names, std::string content, Budget::Lease lease = {});
  static std::shared_ptr<Block> view(Names names, std::shared_ptr<Backing> backing, std::uint64_t size);

  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  const Names& names() const { return names_; }
  std::uint64_t id() const { return names_.pages->number; }
  std::uint64_t content_id() const { return names_.content->number; }
  std::uint64_t size() const { return size_; }
  bool shared() const { return size_ > largest_small; }
  bool on_disk() const { return shared() && backing_->on_disk; }
  // Of a shared block. It starts on a page boundary, unless a user has made its file.
  const std::shared_ptr<Backing>& backing() const { return backing_; }

  // Maps no more than is asked for. That stays mapped while the block or the result lives.
  std::shared_ptr<char> part(std::uint64_t offset, std::uint64_t bytes) const;

  // These map all of it, which a 32-bit process may be unable to. A BlockReader needs no mapping.
  const char* data() const { return shared() ? whole() : small_.data(); }
  char* data() { return shared() ? whole() : small_.data(); }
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
  void allow_reuse(Budget& budget);

  // Gives a part its pages at once, which is much quicker than a fault for each.
  void prefault(std::uint64_t offset, std::uint64_t bytes) const;

 private:
  friend class BlockReader;
  friend class BlockWriter;

  struct Part {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
    std::shared_ptr<char> address;
  };

  Block(Names names, std::uint64_t size) : names_(std::move(names)), size_(size) {}
  bool is_at_hand() const { return !shared() || size_ <= backing_->memory.size(); }
  char* whole() const;

  Names names_;
  std::uint64_t size_;
  Budget::Lease lease_;  // a large one's is its backing's
  std::string small_;
  std::shared_ptr<Backing> backing_;
  mutable std::mutex mutex_;  // a transfer has several threads
  mutable std::vector<Part> parts_;
  mutable std::atomic<char*> whole_ = nullptr;
};

using BlockPtr = std::shared_ptr<const Block>;

// Reads a block of any size. A file that cannot be read is a Problem here, where in a mapping it is a signal.
class BlockReader {
 public:
  explicit BlockReader(const Block& block);

  // Valid until the next call.
  const char* at(std::uint64_t offset, std::size_t bytes) {
    if (offset < first_ || offset + bytes > end_) move_to(offset, bytes);
    return window_ + (offset - first_);
  }
  // Hands a range on in pieces, until `take` returns false.
  bool stream(std::uint64_t offset, std::uint64_t bytes, const std::function<bool(std::string_view)>& take);

 private:
  void move_to(std::uint64_t offset, std::size_t bytes);

  const Block* block_;
  const char* window_ = nullptr;
  std::uint64_t first_ = 0;
  std::uint64_t end_ = 0;
  std::vector<char> buffer_;
};

// Fills a block from a stream, without holding its bytes twice. Throws out_of_memory.
class BlockWriter {
 public:
  // `expected` bytes are taken from the budget at once, so that what cannot fit is refused early.
  explicit BlockWriter(Budget& budget, std::uint64_t expected = 0);

  // Small appends are gathered, so each is cheap.
  void append(std::string_view bytes);
  void append(const Block& block);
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
  std::shared_ptr<Backing> backing_;
};

}  // namespace clserve
