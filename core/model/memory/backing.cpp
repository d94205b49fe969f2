#include "model/memory/backing.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cstdio>

#include "system/str.hpp"

namespace clserve {
namespace {

constexpr unsigned close_on_exec = 1;  // MFD_CLOEXEC, which old C libraries lack
constexpr unsigned allow_sealing = 2;  // MFD_ALLOW_SEALING

Problem refused(const char* action) {
  return {Code::OutOfMemory, str::format("The system refused to {} memory for an array ({}). Delete stored "
                                         "arrays, or send less at a time.",
                                         action, std::generic_category().message(errno))};
}

// Unlike /dev/shm, which Docker keeps to 64 MB, a memfd is limited only by memory.
Descriptor memory_file() {
  Descriptor file(
      static_cast<int>(::syscall(SYS_memfd_create, "clserve-array", close_on_exec | allow_sealing)));
  if (!file && errno == ENOSYS) {  // before Linux 3.17
    if (std::FILE* unlinked = std::tmpfile()) {
      file = Descriptor(::dup(::fileno(unlinked)));
      std::fclose(unlinked);
    }
  }
  if (!file) throw refused("create");
  return file;
}

char* map_file(int file, std::uint64_t offset, std::uint64_t size, bool writable) {
  errno = ENOMEM;
  void* address = size > std::numeric_limits<std::size_t>::max()
                      ? MAP_FAILED
                      : ::mmap(nullptr, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, file,
                               static_cast<off_t>(offset));
  if (address == MAP_FAILED) throw refused("map");
  return static_cast<char*>(address);
}

}  // namespace

std::shared_ptr<Backing> Backing::create(Budget& budget) {
  auto backing = std::make_shared<Backing>();
  backing->file_lease = budget.take_file();
  backing->writable = true;
  if (budget.folder().empty()) {
    backing->memory = MappedFile(memory_file());
    return backing;
  }
  backing->file_lease.add(budget.take_file());
  backing->draft = std::make_unique<Draft>(budget.folder());
  backing->file.emplace(backing->draft->path(), O_RDONLY);
  backing->start = header_bytes;
  backing->on_disk = true;
  return backing;
}

Backing::~Backing() {
  if (spares) spares->keep(std::move(memory));
}

void Backing::reserve(std::uint64_t size) const {
  if (draft) return draft->reserve(start + size);
  if (::ftruncate(descriptor(), static_cast<off_t>(size)) != 0) throw refused("reserve");
}

// write() fills fresh pages about twice as fast as a copy into their mapping.
void Backing::write(std::uint64_t offset, std::string_view bytes) const {
  if (draft) return draft->write(start + offset, bytes);
  while (!bytes.empty()) {
    const ssize_t taken = ::pwrite(descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (taken < 0) throw refused("fill");
    offset += taken;
    bytes.remove_prefix(taken);
  }
}

void Backing::read(std::uint64_t offset, std::span<char> into) const {
  if (file) return file->read(start + offset, into);
  if (::pread(descriptor(), into.data(), into.size(), static_cast<off_t>(offset)) != std::ssize(into))
    throw refused("read");
}

void Backing::map_whole(std::uint64_t size) {
  if (!on_disk) memory.adopt(map_file(descriptor(), 0, size, true), size);
}

std::shared_ptr<char> Backing::map(std::uint64_t offset, std::uint64_t bytes) const {
  const std::uint64_t into_page = (start + offset) % static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  const std::uint64_t size = into_page + std::max<std::uint64_t>(bytes, 1);
  char* pages = map_file(writable_descriptor(), start + offset - into_page, size, writable);
  if (on_disk) ::madvise(pages, size, MADV_SEQUENTIAL);
  // Linux then reads whole huge pages ahead, which is twice as fast. For a short part that would be too much.
  if (on_disk && !writable && size >= 8 << 20) ::madvise(pages, size, MADV_HUGEPAGE);
  return {pages + into_page, [pages, size](char*) { ::munmap(pages, size); }};
}

}  // namespace clserve
