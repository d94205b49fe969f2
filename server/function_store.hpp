#pragma once

#include <functional>
#include <mutex>

#include "server/function_file.hpp"

namespace clserve {

// The functions that users have saved. Safe for any thread.
class FunctionStore {
 public:
  static constexpr std::size_t most_functions = 1000;

  using Pointer = std::shared_ptr<const SavedFunction>;
  // Sees a name's present version, if it has one. It throws to forbid a change.
  using Precondition = std::function<void(const std::optional<std::string>&)>;

  // Tries ahead what `put` would refuse.
  void check(const std::string& name, const Precondition& precondition) const;
  // Gives it a version.
  Pointer put(SavedFunction function, const Precondition& precondition);

  // These two throw not_found.
  Pointer find(const std::string& name) const;
  void remove(const std::string& name, const Precondition& precondition);

  std::map<std::string, Pointer> all() const;

 private:
  std::mutex change_mutex_;  // calls do not wait for it
  mutable std::mutex mutex_;
  std::map<std::string, Pointer> functions_;
  std::uint64_t last_version_ = 0;
};

}  // namespace clserve
