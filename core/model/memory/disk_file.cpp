#include "model/memory/disk_file.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <mutex>
#include <random>

#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::string_view draft_suffix = ".clserve-draft";
constexpr std::string_view advice_for_room = "Delete stored arrays, or make room there.";

}  // namespace

Problem disk_problem(std::string_view action, const std::string& path) {
  const int error = errno;
  const std::string cause =
      str::format("Cannot {} {}: {}.", action, path, std::generic_category().message(error));
  if (error == ENOSPC || error == EDQUOT)
    return {Code::DiskFull, str::format("The data folder's disk is full. {} {}", cause, advice_for_room)};
  if (error == EFBIG) return {Code::DiskFull, cause + " Store the rows under several names."};
  return {Code::DiskFailed, cause + " Check the data folder's permissions and its disk."};
}

void check_disk_room(const std::string& folder, std::uint64_t bytes) {
  struct statvfs disk {};
  if (::statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) return;  // writing will tell
  const std::uint64_t room = std::uint64_t{disk.f_bfree} * disk.f_frsize;
  if (bytes <= room) return;
  throw Problem(Code::DiskFull,
                str::format("The data folder's disk is too full: this needs {}, and {} is free. {}",
                            str::byte_size(bytes), str::byte_size(room), advice_for_room));
}

void sync_folder(const std::string& folder) {
  const DiskFile entries(folder, O_RDONLY | O_DIRECTORY);
  // Some file systems, such as a share of Windows, have nothing to do here and say so.
  if (::fsync(entries.descriptor()) != 0 && errno != EINVAL) throw disk_problem("sync", folder);
}

std::string unique_word() {
  static std::mutex mutex;
  static std::mt19937_64 random = [] {
    std::random_device entropy("/dev/urandom");
    std::seed_seq seed{entropy(), entropy(), entropy(), entropy()};
    return std::mt19937_64(seed);
  }();
  const std::lock_guard lock(mutex);
  return str::format("{:016x}", random());
}

DiskFile::DiskFile(std::string path, int flags)
    : path_(std::move(path)), file_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (!file_) throw disk_problem((flags & O_CREAT) != 0 ? "create" : "open", path_);
}

struct stat DiskFile::status() const {
  struct stat found {};
  if (::fstat(file_.get(), &found) != 0) throw disk_problem("examine", path_);
  return found;
}

std::size_t DiskFile::read_some(std::uint64_t offset, std::span<char> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t got =
        ::pread(file_.get(), &into[done], into.size() - done, static_cast<off_t>(offset + done));
    if (got < 0) throw disk_problem("read", path_);
    if (got == 0) break;
    done += got;
  }
  return done;
}

void DiskFile::read(std::uint64_t offset, std::span<char> into) const {
  if (read_some(offset, into) == into.size()) return;
  throw Problem(Code::Damaged,
                str::format("{} was cut short while it was in use. Restore it from a backup.", path_));
}

std::string DiskFile::read_up_to(std::uint64_t offset, std::size_t bytes) const {
  std::string content(bytes, '\0');
  content.resize(read_some(offset, content));
  return content;
}

void DiskFile::write(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t taken = ::pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (taken < 0) throw disk_problem("write", path_);
    offset += taken;
    bytes.remove_prefix(taken);
  }
}

void DiskFile::resize(std::uint64_t size) const {
  if (::ftruncate(file_.get(), static_cast<off_t>(size)) != 0) throw disk_problem("resize", path_);
}

void DiskFile::reserve(std::uint64_t size) const {
  errno = ::posix_fallocate(file_.get(), 0, static_cast<off_t>(size));
  if (errno == 0) return;
  if (errno != EOPNOTSUPP && errno != EINVAL) throw disk_problem("make room for", path_);
  resize(size);
}

void DiskFile::sync() const {
  if (::fsync(file_.get()) != 0) throw disk_problem("sync", path_);
}

Draft::Draft(const std::string& folder) : DiskFile(new_path(folder), O_RDWR | O_CREAT | O_EXCL) {}

// What this fails to remove, the next start does.
Draft::~Draft() { ::unlink(path().c_str()); }

std::string Draft::new_path(const std::string& folder) {
  return str::format("{}/{}{}", folder, unique_word(), draft_suffix);
}

bool Draft::is_path_of_one(std::string_view path) { return path.ends_with(draft_suffix); }

}  // namespace clserve
