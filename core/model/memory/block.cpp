#include "model/memory/block.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace clserve {
namespace {

constexpr int populate_read = 22;  // MADV_POPULATE_READ, which old C libraries lack

// libc++ keeps a short string inside itself at an odd address, where 32-bit ARM cannot load a number.
std::string aligned_for_numbers(std::string bytes) {
  constexpr std::size_t too_long_to_lie_inside = sizeof(std::string);
  if (bytes.capacity() < too_long_to_lie_inside) bytes.reserve(too_long_to_lie_inside);
  return bytes;
}

std::uint64_t memory_for(std::uint64_t size, const Budget& budget) {
  return size > Block::largest_small && !budget.folder().empty() ? 0 : size;
}

}  // namespace

std::shared_ptr<Identity> Identity::create(std::uint64_t length) {
  static std::atomic<std::uint64_t> last = 0;
  return std::shared_ptr<Identity>(new Identity{++last, length});
}

Block::Names Block::Names::lengthened(std::uint64_t from, std::uint64_t to) const {
  return content->length.compare_exchange_strong(from, to) ? *this : fresh(to);
}

std::shared_ptr<Block> Block::create(Budget& budget, std::uint64_t size) {
  Budget::Lease lease = budget.take(memory_for(size, budget));
  if (size <= largest_small) return view(Names::fresh(size), std::string(size, '\0'), std::move(lease));
  if (!budget.folder().empty()) budget.check_room(size);  // or the disk would be filled to find out
  const std::shared_ptr<Backing> backing = Backing::create(budget);
  backing->lease = std::move(lease);
  backing->reserve(size);
  backing->map_whole(size);
  return view(Names::fresh(size), backing, size);
}

std::shared_ptr<Block> Block::create_for_overwrite(Budget& budget, std::uint64_t size) {
  std::optional<MappedFile> spare = size > largest_small ? budget.spares()->take(size) : std::nullopt;
  if (!spare) return create(budget, size);
  const auto backing = std::make_shared<Backing>();
  backing->lease = budget.take(size);
  backing->file_lease = budget.take_file();
  backing->memory = std::move(*spare);
  return view(Names::fresh(size), backing, size);
}

std::shared_ptr<Block> Block::copy_of(Budget& budget, std::string_view content) {
  BlockWriter writer(budget, content.size());
  writer.append(content);
  return writer.finish();
}

std::shared_ptr<Block> Block::joined(Budget& budget, const Block& front, const Block& back) {
  const std::uint64_t size = front.size_ + back.size_;
  const Names names = front.names_.lengthened(front.size_, size);
  const bool is_longest = names.content == front.names_.content;
  try {
    if (!is_longest || !front.shared() || front.on_disk()) {
      BlockWriter writer(budget, size);
      writer.append(front);
      writer.append(back);
      std::shared_ptr<Block> copy = writer.finish();
      copy->names_.content = names.content;
      return copy;
    }
    Backing& backing = *front.backing_;
    Budget::Lease more = budget.take(back.size_);
    std::uint64_t end = front.size_;
    BlockReader(back).stream(0, back.size_, [&](std::string_view piece) {
      backing.write(std::exchange(end, end + piece.size()), piece);
      return true;
    });
    backing.lease.add(std::move(more));
    backing.spares.reset();
    return view(names, front.backing_, size);
  } catch (...) {
    if (is_longest) names.content->length = front.size_;
    throw;
  }
}

std::shared_ptr<Block> Block::view(Names names, std::string content, Budget::Lease lease) {
  std::shared_ptr<Block> block(new Block(std::move(names), content.size()));
  block->small_ = aligned_for_numbers(std::move(content));
  block->lease_ = std::move(lease);
  return block;
}

std::shared_ptr<Block> Block::view(Names names, std::shared_ptr<Backing> backing, std::uint64_t size) {
  std::shared_ptr<Block> block(new Block(std::move(names), size));
  block->backing_ = std::move(backing);
  return block;
}

std::shared_ptr<char> Block::part(std::uint64_t offset, std::uint64_t bytes) const {
  if (is_at_hand())
    return {backing_, (shared() ? backing_->memory.address() : const_cast<char*>(small_.data())) + offset};
  const std::lock_guard lock(mutex_);
  auto found = std::ranges::find_if(parts_, [&](const Part& part) {
    return part.offset <= offset && offset + bytes <= part.offset + part.bytes;
  });
  if (found == parts_.end()) found = parts_.insert(found, {offset, bytes, backing_->map(offset, bytes)});
  return {found->address, found->address.get() + (offset - found->offset)};
}

char* Block::whole() const {
  if (!whole_) whole_ = part(0, size_).get();
  return whole_;
}

void Block::allow_reuse(Budget& budget) {
  if (shared() && !on_disk()) backing_->spares = budget.spares();
}

void Block::prefault(std::uint64_t offset, std::uint64_t bytes) const {
  if (!shared()) return;
  char* address = part(offset, bytes).get();
  const std::uintptr_t into_page =
      reinterpret_cast<std::uintptr_t>(address) % static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  // Only a hint, which Linux before 5.14 refuses. Shared memory needs no second fault to be written.
  ::madvise(address - into_page, bytes + into_page, populate_read);
}

BlockReader::BlockReader(const Block& block) : block_(&block) {
  if (!block.is_at_hand()) return;
  window_ = block.data();
  end_ = block.size();
}

bool BlockReader::stream(std::uint64_t offset, std::uint64_t bytes,
                         const std::function<bool(std::string_view)>& take) {
  const std::uint64_t most = block_->is_at_hand() ? bytes : 256 << 10;
  for (const std::uint64_t end = offset + bytes; offset < end; offset += most) {
    const auto size = static_cast<std::size_t>(std::min(most, end - offset));
    if (!take({at(offset, size), size})) return false;
  }
  return true;
}

// Reads far ahead only for a walk in order.
void BlockReader::move_to(std::uint64_t offset, std::size_t bytes) {
  constexpr std::uint64_t page = 4096;
  const std::uint64_t first = offset / page * page;
  const std::uint64_t ahead = first == end_ && first > 0 ? 16 * page : page;
  buffer_.resize(std::min(std::max(first + ahead, offset + bytes), block_->size()) - first);
  end_ = 0;
  block_->backing_->read(first, buffer_);
  window_ = buffer_.data();
  first_ = first;
  end_ = first + buffer_.size();
}

BlockWriter::BlockWriter(Budget& budget, std::uint64_t expected) : budget_(&budget), lease_(budget) {
  reserve(expected);
}

void BlockWriter::append(std::string_view bytes) {
  if (pending_.size() + bytes.size() <= Block::largest_small) {
    pending_ += bytes;
    return;
  }
  write(pending_);
  pending_.clear();
  if (bytes.size() < Block::largest_small / 4) {
    pending_ = bytes;
  } else {
    write(bytes);
  }
}

void BlockWriter::append(const Block& block) {
  BlockReader(block).stream(0, block.size(), [&](std::string_view piece) {
    append(piece);
    return true;
  });
}

std::shared_ptr<Block> BlockWriter::finish() {
  const std::uint64_t bytes = size();
  if (backing_) write(std::exchange(pending_, {}));
  lease_.resize(memory_for(bytes, *budget_));
  if (!backing_) return Block::view(Block::Names::fresh(bytes), std::move(pending_), std::move(lease_));
  backing_->map_whole(bytes);
  backing_->lease = std::move(lease_);
  return Block::view(Block::Names::fresh(bytes), std::move(backing_), bytes);
}

void BlockWriter::reserve(std::uint64_t bytes) {
  if (bytes <= reserved_) return;
  lease_.resize(memory_for(bytes, *budget_));
  reserved_ = bytes;
}

void BlockWriter::write(std::string_view bytes) {
  reserve(written_ + bytes.size());
  if (!backing_) backing_ = Backing::create(*budget_);
  backing_->write(written_, bytes);
  written_ += bytes.size();
}

}  // namespace clserve
