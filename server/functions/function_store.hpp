#pragma once

#include <functional>
#include <mutex>

#include "disk/folder.hpp"
#include "jobs/doctor/diagnosis.hpp"
#include "server/functions/function_file.hpp"

namespace clserve {

// The functions that users have saved. Safe for any thread.
class FunctionStore {
 public:
  static constexpr std::size_t most_functions = 1000;

  using Pointer = std::shared_ptr<const SavedFunction>;
  // Sees a name's present version, if it has one. It throws to forbid a change.
  using Precondition = std::function<void(const std::optional<std::string>&)>;

  // Starts with those in the folder, if there is one. A change then returns only once it is on the disk.
  FunctionStore(Budget& budget, const disk::Folder* folder);

  // Tries ahead what `put` would refuse.
  void check(const std::string& name, const Precondition& precondition) const;
  // Gives it a version.
  Pointer put(SavedFunction function, const Precondition& precondition);

  // Both throw not_found, and `find` also damaged.
  Pointer find(const std::string& name) const;
  void remove(const std::string& name, const Precondition& precondition);

  std::map<std::string, Pointer> all() const;

  // Names the files in a data folder that hold no function. It only reads, so a daemon may be using them.
  static void add_findings(const std::string& root, Diagnosis& diagnosis);

 private:
  void set_aside_if_damaged(const std::string& name);

  const disk::Folder* const folder_;
  std::mutex change_mutex_;  // calls do not wait for it
  mutable std::mutex mutex_;
  std::map<std::string, Pointer> functions_;
  std::map<std::string, Problem> damaged_;
};

}  // namespace clserve
