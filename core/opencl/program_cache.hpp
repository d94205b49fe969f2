#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "model/programs/program_folder.hpp"
#include "opencl/executable.hpp"

namespace clserve::cl {

// A device's built programs, in memory and on disk. Any thread may call it, but only one may build.
class ProgramCache {
 public:
  using Shared = std::shared_ptr<const Executable>;

  ProgramCache(const Device& device, std::string folder) : device_(device), folder_(std::move(folder)) {}

  // Null if it is not in memory.
  Shared find(const Program& program);
  void count_run(const Shared& executable);

  struct Obtained {
    Shared executable;
    ProgramOrigin origin;
  };
  Obtained obtain(const Program& program, bool from_source);

  // Keeps one of clserve's own programs out of `list`.
  void hide(const Shared& executable);
  std::vector<CachedProgram> list() const;

  void drop(const Shared& executable);
  void clear();
  // PoCL releases a program only between builds, which no job may wait for. So the driver keeps each until
  // this is called, or the next build begins.
  void release_retired();

  // A sweep leaves hundreds of programs behind, and only the recent ones are worth saving at once.
  enum class Which { Recent, All };
  struct Unsaved {
    std::string identity;
    Shared executable;
  };
  // The one that was used last, which then counts as saved. Nothing if the folder cannot be written.
  std::optional<Unsaved> take_unsaved(Which which);
  // Takes no lock, so a forked process may call it.
  void save(const Unsaved& program) const;
  void save_all();

 private:
  struct Entry {
    Program program;
    Shared executable;
    CachedProgram listing;
    bool has_run = false;
    bool unsaved = false;
    bool hidden = false;
  };

  Shared share(Executable executable);
  Shared load(const Program& program, std::string_view identity);
  void insert(Entry entry);

  const Device& device_;
  const ProgramFolder folder_;
  std::mutex releasing_mutex_;
  std::mutex retired_mutex_;
  std::vector<std::unique_ptr<const Executable>> retired_;  // nobody holds these any more
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // the last used first
};

}  // namespace clserve::cl
