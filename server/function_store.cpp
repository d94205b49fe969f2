#include "server/function_store.hpp"

#include "jobs/array_store.hpp"
#include "server/process.hpp"
#include "system/str.hpp"

namespace clserve {

void FunctionStore::check(const std::string& name, const Precondition& precondition) const {
  check_array_name(name, "name", "a function");
  const std::lock_guard lock(mutex_);
  const auto found = functions_.find(name);
  precondition(found == functions_.end() ? std::nullopt : std::optional(found->second->version));
  if (found != functions_.end() || functions_.size() < most_functions) return;
  throw Problem(Code::OutOfMemory,
                str::format("There are {} functions, which is the limit. Delete some.", most_functions));
}

FunctionStore::Pointer FunctionStore::put(SavedFunction function, const Precondition& precondition) {
  const std::string name = function.contract().function;
  const std::lock_guard changing(change_mutex_);
  check(name, precondition);
  function.version = str::format("{}-{}", instance_id(), ++last_version_);
  const auto saved = std::make_shared<const SavedFunction>(std::move(function));
  const std::lock_guard lock(mutex_);
  return functions_[name] = saved;
}

FunctionStore::Pointer FunctionStore::find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = functions_.find(name); found != functions_.end()) return found->second;
  throw Problem(Code::NotFound, str::format("There is no function named {}. GET /v1/functions lists them.",
                                            str::quote(name)));
}

void FunctionStore::remove(const std::string& name, const Precondition& precondition) {
  const std::lock_guard changing(change_mutex_);
  precondition(find(name)->version);
  const std::lock_guard lock(mutex_);
  functions_.erase(name);
}

std::map<std::string, FunctionStore::Pointer> FunctionStore::all() const {
  const std::lock_guard lock(mutex_);
  return functions_;
}

}  // namespace clserve
