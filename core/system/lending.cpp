#include "system/lending.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>

#include "system/str.hpp"

namespace clserve {
namespace {

// Old C libraries lack these.
constexpr int add_seals = 1033;    // F_ADD_SEALS
constexpr int get_seals = 1034;    // F_GET_SEALS
constexpr int seal_of_seals = 1;   // F_SEAL_SEAL
constexpr int seal_of_length = 2;  // F_SEAL_SHRINK

bool is_in_memory(int file) {
  struct stat status {};
  return ::fcntl(file, get_seals) >= 0 && ::fstat(file, &status) == 0 && status.st_nlink == 0;
}

// The mode also decides whether the borrower can open it once more, through /proc.
Descriptor reopened(int file, mode_t mode, int access) {
  if (!is_in_memory(file) || ::fchmod(file, mode) != 0) return {};
  const int again = ::open(str::format("/proc/self/fd/{}", file).c_str(), access | O_NONBLOCK | O_CLOEXEC);
  if (again < 0 && errno == EACCES) return {};
  return Descriptor(checked(again, "open"));
}

}  // namespace

Descriptor lend_for_reading(int file) { return reopened(file, S_IRUSR, O_RDONLY); }

Descriptor lend_for_writing(int file) {
  Descriptor lent = reopened(file, S_IRUSR | S_IWUSR, O_RDWR);
  if (lent) ::fcntl(lent.get(), add_seals, seal_of_length | seal_of_seals);  // fails the second time
  return lent;
}

bool was_lent_for_writing(int file) {
  const int seals = ::fcntl(file, get_seals);
  return seals > 0 && (seals & seal_of_length) != 0;
}

// A lease is refused while anyone has the file open for writing. Linux does not count a memfd's first
// descriptor.
bool take_back(int file) {
  try {
    const Descriptor probe = lend_for_reading(file);
    // The lease ends with the descriptor. Until then another's open() would send SIGIO, which kills.
    return probe && ::fcntl(probe.get(), F_SETSIG, SIGURG) == 0 &&
           ::fcntl(probe.get(), F_SETLEASE, F_RDLCK) == 0;
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace clserve
