#include "model/programs/program_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <tuple>

#include "model/programs/program_files.hpp"
#include "system/files.hpp"

namespace clserve {

std::optional<StoredProgram> ProgramFolder::load(std::string_view identity) const {
  if (!enabled()) return std::nullopt;
  const std::string path = file_of(identity);
  const std::optional<std::string> file = read_file(path);
  if (!file) return std::nullopt;
  ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);  // marks it as used, if the folder allows
  return decode_program_file(identity, *file);
}

void ProgramFolder::save(std::string_view identity, const StoredProgram& program) const {
  const std::string file = encode_program_file(identity, program);
  // Its checksum shows any damage, and jobs should not wait for the disk.
  if (enabled() && file.size() <= limit_ && replace_file(file_of(identity), file, PowerCut::MayDamageIt))
    prune();
}

bool ProgramFolder::is_writable() const { return enabled() && can_write_in(path_); }

// Drafts that a killed worker left behind age out like any other file.
void ProgramFolder::prune() const {
  std::vector<std::tuple<std::int64_t, std::int64_t, std::uint64_t, std::string>> files;
  for (const std::string& path : program_files(path_)) {
    struct stat facts {};
    if (::lstat(path.c_str(), &facts) == 0)
      files.emplace_back(facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec, facts.st_size, path);
  }
  std::sort(files.rbegin(), files.rend());
  std::uint64_t total = 0;
  for (const auto& [seconds, nanoseconds, size, path] : files) {
    total += size;
    if (total > limit_) ::unlink(path.c_str());
  }
}

}  // namespace clserve
