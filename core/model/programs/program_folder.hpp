#pragma once

#include "model/programs/program_file.hpp"

namespace clserve {

// Built programs on disk, one file each. Several daemons may share the folder, and it may be missing,
// unwritable or deleted at any time: all that is lost is time.
class ProgramFolder {
 public:
  static constexpr std::uint64_t default_limit = 256 << 20;

  // An empty `path` keeps nothing.
  explicit ProgramFolder(std::string path, std::uint64_t limit = default_limit)
      : path_(std::move(path)), limit_(limit) {}

  bool enabled() const { return !path_.empty(); }
  // Makes it if need be.
  bool is_writable() const;
  std::optional<StoredProgram> load(std::string_view identity) const;
  // The files that were used longest ago are evicted.
  void save(std::string_view identity, const StoredProgram& program) const;

 private:
  std::string file_of(std::string_view identity) const { return path_ + "/" + program_id(identity) + ".bin"; }
  void prune() const;

  std::string path_;
  std::uint64_t limit_;
};

}  // namespace clserve
