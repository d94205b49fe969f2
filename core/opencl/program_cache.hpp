#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "opencl/executable.hpp"
#include "opencl/program_folder.hpp"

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

  // Forgets what is in memory, once no save is under way.
  void clear();

  // Saves the unsaved program that was used last; false if there is none. A sweep leaves hundreds behind,
  // and only the recent ones are worth stalling a job for.
  enum class Which {
    Proven,  // of the recent ones: built-ins, and users' that have run twice, but for the one now in use
    Recent,
    All,
  };
  bool save_one(Which which);
  bool has_unsaved(Which which);

 private:
  struct Entry {
    Program program;
    Shared executable;
    CachedProgram listing;
    bool has_run = false;
    bool unsaved = false;
    bool hidden = false;
  };

  Shared load(const Program& program, std::string_view identity) const;
  void insert(Entry entry);
  Entry* next_to_save(Which which);

  const Device& device_;
  const ProgramFolder folder_;
  std::mutex saving_;  // taken before `mutex_`
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // the last used first
};

}  // namespace clserve::cl
