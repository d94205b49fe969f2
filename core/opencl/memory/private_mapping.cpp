#include "opencl/memory/private_mapping.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <array>

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve::cl {
namespace {

constexpr int populate_read = 22;  // MADV_POPULATE_READ, which old C libraries lack

const Descriptor& page_table() {
  static const Descriptor file(::open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  return file;
}

std::uint64_t page_bytes() { return static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE)); }

// Swapped, or present and no page of a file.
bool is_own_page(std::uint64_t entry) { return (entry >> 62 & 1) != 0 || entry >> 61 == 0b100; }

}  // namespace

void PrivateMapping::open_page_table() { page_table(); }

bool PrivateMapping::can_map(const Block& block) { return block.backing()->start % page_bytes() == 0; }

PrivateMapping::PrivateMapping(const Block& block, std::uint64_t margin)
    : margin_(margin), bytes_(block.size()) {
  constexpr int access = PROT_READ | PROT_WRITE;
  void* all = ::mmap(nullptr, bytes_ + 2 * margin, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  address_ = static_cast<char*>(all);
  if (all == MAP_FAILED ||
      ::mmap(address_ + margin, bytes_, access, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
             block.backing()->descriptor(), static_cast<off_t>(block.backing()->start)) == MAP_FAILED) {
    if (all != MAP_FAILED) ::munmap(all, bytes_ + 2 * margin);
    throw Problem(
        Code::OutOfMemory,
        str::format("The system refused to map an array of {}. Use smaller arrays.", str::byte_size(bytes_)));
  }
  ::madvise(all, bytes_ + 2 * margin, MADV_DONTFORK);
  ::madvise(address_ + margin, bytes_, populate_read);
}

PrivateMapping::~PrivateMapping() { ::munmap(address_, bytes_ + 2 * margin_); }

// A last page that the block does not fill is always written, since the margin begins in it.
void PrivateMapping::restore() const {
  const std::uint64_t whole_pages = bytes_ / page_bytes();
  const std::uint64_t first = may_have_copies(whole_pages) ? 0 : whole_pages * page_bytes();
  if (first == bytes_) return;
  checked(::madvise(address_ + margin_ + first, bytes_ - first, MADV_DONTNEED), "madvise");
  ::madvise(address_ + margin_ + first, bytes_ - first, populate_read);
}

// Much quicker than mapping the pages anew.
bool PrivateMapping::may_have_copies(std::uint64_t pages) const {
  const std::uint64_t first = reinterpret_cast<std::uintptr_t>(address_ + margin_) / page_bytes();
  std::array<std::uint64_t, 4096> entries{};
  for (std::uint64_t done = 0; done < pages; done += entries.size()) {
    const auto count = static_cast<ssize_t>(std::min<std::uint64_t>(entries.size(), pages - done));
    if (::pread(page_table().get(), entries.data(), 8 * count, static_cast<off_t>(8 * (first + done))) !=
            8 * count ||
        std::any_of(entries.begin(), entries.begin() + count, is_own_page))
      return true;
  }
  return false;
}

}  // namespace clserve::cl
