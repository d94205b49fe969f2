#include "system/paths.hpp"

#include <sys/stat.h>

#include <array>
#include <climits>
#include <cstdlib>

namespace clserve {

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> real{};
  if (::realpath(path.c_str(), real.data())) return real.data();
  const std::string above = folder_of(path);
  if (above == path) return path;
  const std::string folder = real_path(above);
  const std::string name = path.substr(path.rfind('/') + 1);
  return folder == "/" || name.empty() ? folder + name : folder + '/' + name;
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return slash == 0 ? "/" : path.substr(0, slash);
}

bool is_folder(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (folder == "/" || path.size() == folder.size() || path[folder.size()] == '/');
}

}  // namespace clserve
