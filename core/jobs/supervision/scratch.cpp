#include "jobs/supervision/scratch.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <vector>

#include "system/files.hpp"

namespace clserve {
namespace {

constexpr std::string_view scratch_prefix = "clserve-worker-";

// Far apart, so that a disk that hovers at one of them does not move the worker again and again.
constexpr std::uint64_t ample_bytes = 32 << 20;
constexpr std::uint64_t scant_bytes = 4 << 20;

std::uint64_t free_bytes(const std::string& folder) {
  struct statvfs disk {};
  if (::statvfs(folder.c_str(), &disk) != 0 || (disk.f_files > 0 && disk.f_favail == 0)) return 0;
  return std::uint64_t{disk.f_bavail} * disk.f_frsize;
}

bool is_roomy(const std::string& folder) { return free_bytes(folder) >= ample_bytes; }

bool is_full(const std::string& folder) { return free_bytes(folder) < scant_bytes; }

bool is_writable(const std::string& scratch) {
  return ::access((scratch + Scratch::driver_cache).c_str(), W_OK | X_OK) == 0;
}

// A user's own folder may have a name like ours.
bool has_scratch_layout(const std::string& path) {
  const auto is_ours = [](const std::string& entry) {
    return entry.ends_with(Scratch::driver_cache) || entry.ends_with(Scratch::home) ||
           entry.ends_with("/vendors") || entry.ends_with("/programs");
  };
  return path.size() - path.rfind('/') == scratch_prefix.size() + std::size("XXXXXX") &&
         std::ranges::all_of(list_folder(path), is_ours);
}

std::vector<std::string> scratch_parents(const std::string& last_resort) {
  std::vector<std::string> parents{environment("TMPDIR"), "/tmp",     "/var/tmp",
                                   "/data/local/tmp",     "/dev/shm", last_resort};
  // Drivers load the code that they compile there.
  std::erase_if(parents, [](const std::string& parent) {
    struct statvfs mount {};
    return ::statvfs(parent.c_str(), &mount) != 0 || (mount.f_flag & ST_NOEXEC) != 0 ||
           ::access(parent.c_str(), W_OK | X_OK) != 0;
  });
  return parents;
}

// A folder is in use for as long as its daemon holds this lock.
Descriptor lock_folder(const std::string& path) {
  Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  return folder && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(folder) : Descriptor();
}

}  // namespace

Scratch::Scratch(std::string last_resort) : last_resort_(std::move(last_resort)) {
  std::vector<std::string> parents = scratch_parents(last_resort_);
  std::stable_partition(parents.begin(), parents.end(), is_roomy);
  for (const std::string& parent : parents) {
    std::string pattern = parent + "/" + std::string(scratch_prefix) + "XXXXXX";
    if (!::mkdtemp(pattern.data())) continue;
    path_ = pattern;
    lock_ = lock_folder(path_);
    for (const char* part : {driver_cache, home}) ::mkdir((path_ + part).c_str(), 0700);
    was_roomy_ = is_roomy(path_);
    return;
  }
}

Scratch::~Scratch() {
  if (!path_.empty()) remove_tree(path_);
}

bool Scratch::is_usable() const { return !path_.empty() && is_writable(path_) && !is_full(path_); }

bool Scratch::is_spoiled() const {
  return !path_.empty() && (!is_writable(path_) || (was_roomy_ && is_full(path_) && has_room_anywhere()));
}

bool Scratch::all_disks_full(const std::string& last_resort) {
  return std::ranges::all_of(scratch_parents(last_resort), is_full);
}

void Scratch::remove_abandoned(const std::string& last_resort) {
  constexpr std::time_t seconds_to_lock = 60;  // a younger folder's maker may be just about to lock it
  for (const std::string& parent : scratch_parents(last_resort)) {
    for (const std::string& path : list_folder(parent, scratch_prefix)) {
      struct stat status {};
      const bool ours_and_old = ::lstat(path.c_str(), &status) == 0 && status.st_uid == ::geteuid() &&
                                status.st_mtime + seconds_to_lock < std::time(nullptr);
      if (ours_and_old && has_scratch_layout(path) && lock_folder(path)) remove_tree(path);
    }
  }
}

}  // namespace clserve
