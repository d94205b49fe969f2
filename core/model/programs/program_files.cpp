#include "model/programs/program_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "system/descriptor.hpp"
#include "system/files.hpp"

namespace clserve {
namespace {

bool has_program_name(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (name.find_first_not_of("0123456789abcdef") != 32) return false;
  const std::string_view ending = name.substr(32);
  return ending == ".bin" || (ending.starts_with(".bin.") && ending.size() == std::size(".bin.XXXXXX") - 1);
}

bool has_program_mark(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  std::string start(program_file_mark.size(), '\0');
  return file && ::read(file.get(), start.data(), start.size()) > 0 && start == program_file_mark;
}

}  // namespace

std::vector<std::string> program_files(const std::string& folder) {
  std::vector<std::string> paths = list_folder(folder);
  std::erase_if(paths,
                [](const std::string& path) { return !has_program_name(path) || !has_program_mark(path); });
  return paths;
}

}  // namespace clserve
