#include "server/functions/function_store.hpp"

#include <fcntl.h>

#include "disk/seal.hpp"
#include "jobs/stored/array_store.hpp"
#include "system/files.hpp"
#include "system/log.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::string_view function_suffix = ".function";
constexpr std::string_view advice_on_damage = "Restore the file and restart, or PUT the function again.";

std::string file_of_function(const std::string& name) {
  return str::format("functions/{}{}", name, function_suffix);
}

void read_function_files(const std::string& root, Budget& budget,
                         const std::function<void(const std::string&, SavedFunction)>& take,
                         const std::function<void(const std::string&, const std::string&)>& note_damage) {
  for (const std::string& path : list_folder(root + "/functions")) {
    const std::size_t start = path.rfind('/') + 1;
    if (!path.ends_with(function_suffix) || path[start] == '.') continue;  // macOS leaves ._NAME beside NAME
    const std::string name = path.substr(start, path.size() - start - function_suffix.size());
    try {
      check_array_name(name, "", "a function");
      const DiskFile file(path, O_RDONLY | O_NONBLOCK);
      const auto size = static_cast<std::uint64_t>(file.status().st_size);
      if (size > 8 * decode::most_definition_bytes) throw invalid("", "It is longer than any definition.");
      take(name, read_function_file(name, file.read_up_to(0, size), budget));
    } catch (const Problem& problem) {
      note_damage(name, str::format("The function in {} cannot be used. {}", path, problem.detail));
    }
  }
}

}  // namespace

FunctionStore::FunctionStore(Budget& budget, const disk::Folder* folder) : folder_(folder) {
  if (!folder) return;
  read_function_files(
      folder->root, budget,
      [&](const std::string& name, SavedFunction function) {
        functions_[name] = std::make_shared<const SavedFunction>(std::move(function));
      },
      [&](const std::string& name, const std::string& fault) {
        log::error(fault);
        damaged_[name] = {Code::Damaged, str::format("{} {}", fault, advice_on_damage)};
      });
}

void FunctionStore::add_findings(const std::string& root, Diagnosis& diagnosis) {
  if (root.empty()) return;
  Budget budget(Budget::unlimited);
  read_function_files(
      root, budget, [](const std::string&, const SavedFunction&) {},
      [&](const std::string&, const std::string& fault) {
        diagnosis.add_folder_error(fault, std::string(advice_on_damage));
      });
}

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
  const std::string content = function_file_of(function);
  function.version = disk::digest_of(content);
  const auto saved = std::make_shared<const SavedFunction>(std::move(function));

  const std::lock_guard changing(change_mutex_);
  check(name, precondition);
  if (folder_) {
    folder_->make_subfolder("functions");
    set_aside_if_damaged(name);
    folder_->write(file_of_function(name), content);
  }
  const std::lock_guard lock(mutex_);
  return functions_[name] = saved;
}

FunctionStore::Pointer FunctionStore::find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = functions_.find(name); found != functions_.end()) return found->second;
  if (damaged_.contains(name)) throw Problem(damaged_.at(name));
  throw Problem(
      Code::NotFound,
      str::format("There is no function named {}. GET /v1/functions lists them, and a PUT saves one.{}",
                  str::quote(name),
                  folder_ ? "" : " Without --data-dir, they last only until the daemon stops."));
}

void FunctionStore::remove(const std::string& name, const Precondition& precondition) {
  const std::lock_guard changing(change_mutex_);
  if (damaged_.contains(name)) {
    precondition(std::nullopt);
    return set_aside_if_damaged(name);
  }
  precondition(find(name)->version);
  if (folder_ && ::access((folder_->root + '/' + file_of_function(name)).c_str(), F_OK) == 0)
    folder_->commit({{file_of_function(name)}});
  const std::lock_guard lock(mutex_);
  functions_.erase(name);
}

// It may be a later release's, or hold the only copy of a source.
void FunctionStore::set_aside_if_damaged(const std::string& name) {
  if (!damaged_.contains(name)) return;
  folder_->set_aside(file_of_function(name));
  const std::lock_guard lock(mutex_);
  damaged_.erase(name);
}

std::map<std::string, FunctionStore::Pointer> FunctionStore::all() const {
  const std::lock_guard lock(mutex_);
  return functions_;
}

}  // namespace clserve
