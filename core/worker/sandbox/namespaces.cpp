#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include <climits>
#include <map>
#include <tuple>

#include "system/files.hpp"
#include "system/paths.hpp"
#include "system/str.hpp"
#include "worker/sandbox/layers.hpp"

namespace clserve {
namespace {

constexpr unsigned long follow_no_links = 256;  // MS_NOSYMFOLLOW, which Linux before 5.10 ignores

void write_to_proc(const char* path, const std::string& text) {
  const Descriptor file(checked(::open(path, O_WRONLY | O_CLOEXEC), path));
  checked(::write(file.get(), text.data(), text.size()), path);
}

// Root needs no user namespace, which many boards' kernels lack.
void unshare_namespaces() {
  const std::string user = str::format("{0} {0} 1", ::geteuid());
  const std::string group = str::format("{0} {0} 1", ::getegid());
  if (::unshare(CLONE_NEWUSER) == 0) {
    write_to_proc("/proc/self/setgroups", "deny");
    write_to_proc("/proc/self/uid_map", user);
    write_to_proc("/proc/self/gid_map", group);
  }
  checked(::unshare(CLONE_NEWNS | CLONE_NEWNET), "unshare");
  ::unshare(CLONE_NEWIPC);  // a kernel without it mostly has no System V objects either
}

void mount_at(const std::string& target, unsigned long flags, const char* source = nullptr,
              const char* type = nullptr, const char* options = nullptr) {
  checked(::mount(source, target.c_str(), type, flags, options), ("mount " + target).c_str());
}

// A user namespace may not drop the flags that a mount came with.
void add_mount_flag(const std::string& target, unsigned long flag) {
  struct statvfs mount {};
  if (::statvfs(target.c_str(), &mount) != 0) return;  // out of reach, or covered by another
  mount_at(target,
           MS_REMOUNT | MS_BIND | flag | (mount.f_flag & (MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC)));
}

std::vector<std::string> mount_points() {
  std::vector<std::string> points;
  const std::optional<std::string> table = read_file("/proc/self/mounts");
  checked(table ? 0 : -1, "/proc/self/mounts");
  for (const std::string& line : str::split(table.value_or(""), '\n')) {
    std::string point = str::split(line, ' ').at(1);
    // A space is written as \040.
    for (auto at = point.find('\\'); at != std::string::npos; at = point.find('\\', at + 1))
      point.replace(at, 4, 1, static_cast<char>(std::stoi(point.substr(at + 1, 3), nullptr, 8)));
    points.push_back(std::move(point));
  }
  return points;
}

// Makes the folders and links on the way to `path` again under `root`, and an empty entry to mount it on.
// Drivers find their files by `..` from where they were loaded, so a link must stay a link.
void mirror(const std::string& root, const std::string& path) {
  for (auto end = path.find('/', 1);; end = path.find('/', end + 1)) {
    const std::string part = path.substr(0, end);
    const std::string folder = real_path(folder_of(part));
    const std::string entry = folder + part.substr(part.rfind('/'));
    std::string link(PATH_MAX, '\0');
    if (const ssize_t length = ::readlink(entry.c_str(), link.data(), link.size()); length > 0) {
      link.resize(length);
      if (::symlink(link.c_str(), (root + entry).c_str()) == 0)
        mirror(root, link.starts_with('/') ? link : str::format("{}/{}", folder, link));
    } else if (is_folder(entry)) {
      ::mkdir((root + entry).c_str(), 0755);
    } else {
      const Descriptor made(::open((root + entry).c_str(), O_CREAT | O_CLOEXEC, 0600));
    }
    if (end == std::string::npos) return;
  }
}

// Whether each of the real paths that it has mounted is to be writable.
std::map<std::string, bool> mount_grants(const std::string& root, const std::vector<Grant>& grants,
                                         const std::string& current_folder) {
  std::map<std::string, bool> wanted;
  for (const Grant& grant : grants) {
    if (::access(grant.path.c_str(), F_OK) != 0) continue;
    mirror(root, grant.path.starts_with('/') ? grant.path : current_folder + '/' + grant.path);
    // A device can be written on a read-only mount, but a file of /proc cannot.
    wanted[real_path(grant.path)] |=
        grant.access == Grant::Access::Write ||
        (grant.access == Grant::Access::Device && grant.path.starts_with("/proc/"));
  }
  std::map<std::string, bool> mounted;
  for (const auto& grant : wanted) {
    const auto covers = [&](const auto& outer) {
      return is_within(grant.first, outer.first) && outer.second >= grant.second;
    };
    if (std::ranges::any_of(mounted, covers)) continue;
    mount_at(root + grant.first, MS_BIND | MS_REC, grant.first.c_str());
    mounted.insert(grant);
  }
  return mounted;
}

// The links in /proc/self/fd lead out of any root, and would open a lent file anew, for writing.
void shut_descriptor_links() {
  add_mount_flag("/proc/self", follow_no_links);
  if (::access("/proc/self/fd/0", F_OK) != 0) return;
  for (const char* folder : {"/proc/self/fd", "/proc/self/task"})
    mount_at(folder, MS_RDONLY, "none", "tmpfs");
}

}  // namespace

void enter_namespaces(const Confinement& confinement) {
  if (confinement.spare_folder.empty())
    throw std::system_error(ENOENT, std::generic_category(), "a temporary folder");
  const std::string root = real_path(confinement.spare_folder);
  const std::string current_folder = real_path(".");
  unshare_namespaces();
  mount_at("/", MS_REC | MS_PRIVATE);
  mount_at(root, MS_NOSUID | MS_NODEV, "none", "tmpfs", "size=64m,mode=755");
  mount_at(root, MS_UNBINDABLE);  // it lies inside a grant
  for (const std::string& folder : {current_folder, std::string("/tmp"), std::string("/dev/shm")}) {
    if (is_folder(folder)) mirror(root, folder);
  }

  const std::map<std::string, bool> mounted = mount_grants(root, confinement.grants, current_folder);
  for (const std::string& point : mount_points()) {
    if (point == root || !is_within(point, root)) continue;
    const auto is_writable_here = [&](const auto& grant) {
      return grant.second && is_within(point, root + grant.first);
    };
    if (std::ranges::none_of(mounted, is_writable_here)) add_mount_flag(point, MS_RDONLY);
  }

  checked(::chdir(root.c_str()), "chdir");
  checked(::syscall(SYS_pivot_root, ".", "."), "pivot_root");
  checked(::umount2(".", MNT_DETACH), "umount");
  checked(::chdir("/"), "chdir");
  std::ignore = ::chdir(current_folder.c_str());  // a driver may be named by a relative path
  shut_descriptor_links();
}

}  // namespace clserve
