#include "model/block.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <cstdio>
#include <cstring>

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr unsigned close_on_exec = 1;  // MFD_CLOEXEC, which old C libraries lack
constexpr int populate_read = 22;      // MADV_POPULATE_READ, likewise

std::uint64_t new_id() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

Problem refused(const char* action) {
  return {Code::OutOfMemory, str::format("The system refused to {} memory for an array ({}). Delete stored "
                                         "arrays, or send less at a time.",
                                         action, std::generic_category().message(errno))};
}

// Unlike /dev/shm, which Docker keeps to 64 MB, a memfd is limited only by memory.
Descriptor memory_file() {
  Descriptor file(static_cast<int>(::syscall(SYS_memfd_create, "clserve-array", close_on_exec)));
  if (!file && errno == ENOSYS) {  // before Linux 3.17
    if (std::FILE* unlinked = std::tmpfile()) {
      file = Descriptor(::dup(::fileno(unlinked)));
      std::fclose(unlinked);
    }
  }
  if (!file) throw refused("create");
  return file;
}

char* map_file(const Descriptor& file, std::uint64_t size, bool writable) {
  errno = ENOMEM;
  void* address =
      size > std::numeric_limits<std::size_t>::max()
          ? MAP_FAILED
          : ::mmap(nullptr, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED) throw refused("map");
  return static_cast<char*>(address);
}

MappedFile mapped(Descriptor file, std::uint64_t size) {
  char* address = map_file(file, size, true);
  return {std::move(file), address, size};
}

// libc++ keeps a short string inside itself at an odd address, where 32-bit ARM cannot load a number.
std::string aligned_for_numbers(std::string bytes) {
  constexpr std::size_t too_long_to_lie_inside = sizeof(std::string);
  if (bytes.capacity() < too_long_to_lie_inside) bytes.reserve(too_long_to_lie_inside);
  return bytes;
}

}  // namespace

std::shared_ptr<Block> Block::create(Budget& budget, std::uint64_t size) {
  std::shared_ptr<Block> block(new Block(new_id(), size));
  block->lease_ = budget.take(size);
  if (size <= largest_small) {
    block->small_ = aligned_for_numbers(std::string(size, '\0'));
    return block;
  }
  block->file_lease_ = budget.take_file();
  Descriptor file = memory_file();
  if (::ftruncate(file.get(), static_cast<off_t>(size)) != 0) throw refused("reserve");
  block->file_ = mapped(std::move(file), size);
  return block;
}

std::shared_ptr<Block> Block::create_for_overwrite(Budget& budget, std::uint64_t size) {
  std::optional<MappedFile> spare = size > largest_small ? budget.spares()->take(size) : std::nullopt;
  if (!spare) return create(budget, size);
  std::shared_ptr<Block> block(new Block(new_id(), size));
  block->lease_ = budget.take(size);
  block->file_lease_ = budget.take_file();
  block->file_ = std::move(*spare);
  return block;
}

std::shared_ptr<Block> Block::copy_of(Budget& budget, std::string_view content) {
  BlockWriter writer(budget, content.size());
  writer.append(content);
  return writer.finish();
}

std::shared_ptr<Block> Block::view(std::uint64_t id, std::string content) {
  std::shared_ptr<Block> block(new Block(id, content.size()));
  block->small_ = aligned_for_numbers(std::move(content));
  return block;
}

std::shared_ptr<Block> Block::view(std::uint64_t id, Descriptor file, std::uint64_t size, bool writable) {
  std::shared_ptr<Block> block(new Block(id, size));
  if (writable) {
    block->file_ = {{}, map_file(file, size, true), size};
  } else {
    block->unmapped_ = std::move(file);
    block->mapped_ = false;
  }
  return block;
}

Block::~Block() {
  if (spares_ && shared()) spares_->keep(std::move(file_));
}

char* Block::mapping() const {
  if (mapped_) return file_.address();
  static std::mutex mutex;  // a transfer's threads may all be the first
  const std::lock_guard lock(mutex);
  if (unmapped_) file_ = {{}, map_file(unmapped_, size_, false), size_};
  unmapped_ = {};
  mapped_ = true;
  return file_.address();
}

void Block::prefault(std::uint64_t offset, std::uint64_t bytes) const {
  if (!shared()) return;
  const std::uint64_t into_page = offset % static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  // Only a hint, which Linux before 5.14 refuses. Shared memory needs no second fault to be written.
  ::madvise(mapping() + offset - into_page, bytes + into_page, populate_read);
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

std::shared_ptr<Block> BlockWriter::finish() {
  std::shared_ptr<Block> block(new Block(new_id(), size()));
  if (file_) {
    write(std::exchange(pending_, {}));
    block->file_lease_ = std::move(file_lease_);
    block->file_ = mapped(std::move(file_), block->size_);
  } else {
    block->small_ = aligned_for_numbers(std::move(pending_));
  }
  lease_.resize(block->size_);
  block->lease_ = std::move(lease_);
  return block;
}

void BlockWriter::reserve(std::uint64_t bytes) {
  if (bytes <= reserved_) return;
  lease_.resize(bytes);
  reserved_ = bytes;
}

// write() fills fresh pages about twice as fast as a copy into their mapping.
void BlockWriter::write(std::string_view bytes) {
  reserve(written_ + bytes.size());
  if (!file_) {
    file_lease_ = budget_->take_file();
    file_ = memory_file();
  }
  while (!bytes.empty()) {
    const ssize_t taken = ::write(file_.get(), bytes.data(), bytes.size());
    if (taken < 0) throw refused("fill");
    written_ += taken;
    bytes.remove_prefix(taken);
  }
}

}  // namespace clserve
