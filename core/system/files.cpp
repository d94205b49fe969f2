#include "system/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>

// No <filesystem> here: a 32-bit C++ runtime may be built without large files, and then fails on 64-bit
// inode numbers and folder offsets.
namespace clserve {
namespace {

void make_folders_above(const std::string& path) {
  for (auto end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
    ::mkdir(path.substr(0, end).c_str(), 0777);
  }
}

}  // namespace

std::optional<std::string> read_file(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string content;
  std::array<char, 16384> chunk;
  while (const ssize_t got = ::read(file.get(), chunk.data(), chunk.size())) {
    if (got < 0) return std::nullopt;
    content.append(chunk.data(), got);
  }
  return content;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    if (const ssize_t written = ::write(descriptor, bytes.data(), bytes.size()); written > 0) {
      bytes.remove_prefix(written);
    } else if (written < 0 && (errno == EAGAIN || errno == EINTR)) {
      pollfd room{descriptor, POLLOUT, 0};
      ::poll(&room, 1, -1);
    } else {
      return false;
    }
  }
  return true;
}

bool replace_file(const std::string& path, std::string_view content, PowerCut power_cut) {
  make_folders_above(path);
  std::string draft = path + ".XXXXXX";
  const Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return false;
  const bool replaced = ::write(file.get(), content.data(), content.size()) == std::ssize(content) &&
                        (power_cut == PowerCut::MayDamageIt || ::fdatasync(file.get()) == 0) &&
                        ::rename(draft.c_str(), path.c_str()) == 0;
  if (!replaced) ::unlink(draft.c_str());
  return replaced;
}

bool can_write_in(const std::string& folder) {
  make_folders_above(folder + '/');
  return ::access((folder + '/').c_str(), W_OK | X_OK) == 0;
}

Descriptor hold_folder(const std::string& path) {
  make_folders_above(path + '/');
  Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder) ::flock(folder.get(), LOCK_EX);
  return folder;
}

std::vector<std::string> list_folder(const std::string& folder, std::string_view prefix) {
  std::vector<std::string> paths;
  const std::string parent = folder.ends_with('/') ? folder : folder + '/';
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(::opendir(folder.c_str()), ::closedir);
  while (const dirent* entry = entries ? ::readdir(entries.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != ".." && name.starts_with(prefix)) paths.push_back(parent + entry->d_name);
  }
  std::ranges::sort(paths);
  return paths;
}

void remove_tree(const std::string& path) {
  const auto remove = [](const char* entry, const struct stat*, int, FTW*) {
    std::remove(entry);
    return 0;
  };
  constexpr int most_open_folders = 16;
  ::nftw(path.c_str(), remove, most_open_folders, FTW_DEPTH | FTW_PHYS);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace clserve
