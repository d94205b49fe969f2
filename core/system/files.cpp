#include "system/files.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

namespace clserve {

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

bool replace_file(const std::string& path, std::string_view content) {
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  std::string draft = path + ".XXXXXX";
  const Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return false;
  const bool replaced = ::write(file.get(), content.data(), content.size()) == std::ssize(content) &&
                        ::rename(draft.c_str(), path.c_str()) == 0;
  if (!replaced) ::unlink(draft.c_str());
  return replaced;
}

Descriptor hold_folder(const std::string& path) {
  std::error_code ignored;
  std::filesystem::create_directories(path, ignored);
  Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder) ::flock(folder.get(), LOCK_EX);
  return folder;
}

std::vector<std::string> list_folder(const std::string& folder, std::string_view prefix) {
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->path().filename().native().starts_with(prefix)) paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

void remove_tree(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace clserve
