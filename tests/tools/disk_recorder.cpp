// For LD_PRELOAD: records what the daemon does to the files below a folder, and fails one call on request.
// tests/http/power_cuts.py reads the record.
//
//   DISK_TEST_ROOT     the folder
//   DISK_TEST_RECORD   gets a line for each call
//   DISK_TEST_FAILURE  a file with the number of the call that fails, counted from 0, and its errno
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <string>

namespace {

std::mutex mutex;
long calls = 0;

template <class Function>
Function* real(Function& /*of this type*/, const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

std::string link_to(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

std::string path_of(int descriptor) {
  std::array<char, 4096> path{};
  return ::readlink(link_to(descriptor).c_str(), path.data(), path.size() - 1) > 0 ? path.data() : "";
}

std::string inode_of(int descriptor) {
  struct stat status {};
  ::stat(link_to(descriptor).c_str(), &status);
  return std::to_string(status.st_ino);
}

std::string hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) text.append(1, digits[byte / 16]).append(1, digits[byte % 16]);
  return text;
}

// `describe` gives the words of a call that has succeeded.
template <class Call, class Describe>
auto recorded(const char* name, const std::string& path, Call call, Describe describe) -> decltype(call()) {
  const char* root = std::getenv("DISK_TEST_ROOT");
  if (!root || !path.starts_with(root)) return call();
  const std::lock_guard lock(mutex);
  long failing = -1;
  int error = 0;
  std::ifstream(std::getenv("DISK_TEST_FAILURE")) >> failing >> error;
  const bool fails = calls++ == failing;
  const auto result = fails ? -1 : call();
  if (!fails) error = errno;
  std::ofstream(std::getenv("DISK_TEST_RECORD"), std::ios::app)
      << (result < 0 ? std::string(fails ? "failed " : "refused ") + name : name + (' ' + describe(result)))
      << '\n';
  errno = error;
  return result;
}

template <class Call>
auto on_paths(const char* name, const std::string& path, const std::string& other, Call call) {
  return recorded(name, path, call, [&](auto) { return path + ' ' + other; });
}

template <class Call>
auto on_file(const char* name, int descriptor, Call call, const std::string& more = {}) {
  return recorded(name, path_of(descriptor), call, [&](auto) { return inode_of(descriptor) + ' ' + more; });
}

}  // namespace

// With 64-bit offsets, the headers give some of these a name that ends in 64.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int open(const char* path, int flags, ...) {
  va_list more;
  va_start(more, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(more, mode_t) : 0;  // NOLINT(clang-analyzer-valist.*)
  va_end(more);
  const bool creates = (flags & O_CREAT) != 0 && ::access(path, F_OK) != 0;
  return recorded(
      creates ? "create" : "open", path, [&] { return real(open, "open64")(path, flags, mode); },
      [&](int descriptor) { return inode_of(descriptor) + ' ' + path; });
}

ssize_t pread(int descriptor, void* into, size_t size, off_t offset) {
  return on_file("read", descriptor, [&] { return real(pread, "pread64")(descriptor, into, size, offset); });
}

int fstat(int descriptor, struct stat* status) noexcept {
  return on_file("status", descriptor, [&] { return real(fstat, "fstat64")(descriptor, status); });
}

ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
  return recorded(
      "write", path_of(descriptor), [&] { return real(pwrite, "pwrite64")(descriptor, bytes, size, offset); },
      [&](ssize_t taken) {
        return inode_of(descriptor) + ' ' + std::to_string(offset) + ' ' +
               hex({static_cast<const char*>(bytes), static_cast<std::size_t>(taken)});
      });
}

int ftruncate(int descriptor, off_t size) noexcept {
  return on_file(
      "resize", descriptor, [&] { return real(ftruncate, "ftruncate64")(descriptor, size); },
      std::to_string(size));
}

int posix_fallocate(int descriptor, off_t offset, off_t size) {
  const auto call = [&] {
    errno = real(posix_fallocate, "posix_fallocate64")(descriptor, offset, size);
    return errno == 0 ? 0 : -1;
  };
  return on_file("reserve", descriptor, call, std::to_string(offset + size)) == 0 ? 0 : errno;
}

int futimens(int descriptor, const timespec* times) noexcept {
  return on_file("time", descriptor, [&] { return real(futimens, "futimens")(descriptor, times); });
}

// With the content, of which a mapping may have written some.
int fsync(int descriptor) {
  const std::string path = path_of(descriptor);
  return recorded(
      "sync", path, [&] { return real(fsync, "fsync")(descriptor); },
      [&](int) {
        if (::access((path + "/.").c_str(), F_OK) == 0) return "folder " + path;
        std::ifstream file(link_to(descriptor));
        return inode_of(descriptor) + ' ' + hex(std::string(std::istreambuf_iterator<char>(file), {}));
      });
}

int mkdir(const char* path, mode_t mode) noexcept {
  return on_paths("mkdir", path, "", [&] { return real(mkdir, "mkdir")(path, mode); });
}

int link(const char* from, const char* to) noexcept {
  return on_paths("link", from, to, [&] { return real(link, "link")(from, to); });
}

int rename(const char* from, const char* to) noexcept {
  return on_paths("rename", from, to, [&] { return real(rename, "rename")(from, to); });
}

int unlink(const char* path) noexcept {
  return on_paths("unlink", path, "", [&] { return real(unlink, "unlink")(path); });
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
