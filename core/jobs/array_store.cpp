#include "jobs/array_store.hpp"

#include <algorithm>

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

Problem no_such_array(const std::string& name, std::string_view field) {
  return {
      Code::NotFound,
      str::format("There is no stored array named {}. GET /v1/arrays lists them; they last only until the "
                  "daemon stops.",
                  str::quote(name)),
      std::string(field)};
}

}  // namespace

void check_array_name(std::string_view name, std::string_view field) {
  constexpr std::string_view allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-";
  if (name.empty() || name.size() > 64 || name.find_first_not_of(allowed) != std::string_view::npos ||
      name.front() == '.' || name.front() == '-') {
    throw invalid(field,
                  str::format("{} cannot name an array. Use 1 to 64 letters, digits, '_', '.' and '-', "
                              "and do not start with '.' or '-'.",
                              str::quote(name)));
  }
}

void ArrayStore::put(const std::map<std::string, Array>& arrays) {
  std::unique_lock lock(mutex_);
  const std::vector<StoredArray> replaced = exchange(arrays);
  lock.unlock();
}

std::uint64_t ArrayStore::put(const std::string& name, const Array& array, const Precondition& precondition) {
  std::vector<StoredArray> replaced;
  const std::lock_guard lock(mutex_);
  precondition(version_of(name));
  replaced = exchange({{name, array}});
  return last_version_;
}

StoredArray ArrayStore::find(const std::string& name, std::string_view field) const {
  const std::lock_guard lock(mutex_);
  const auto found = arrays_.find(name);
  if (found == arrays_.end()) throw no_such_array(name, field);
  return found->second;
}

void ArrayStore::remove(const std::string& name, const Precondition& precondition) {
  std::unique_lock lock(mutex_);
  if (!arrays_.contains(name)) throw no_such_array(name, {});
  precondition(version_of(name));
  const auto removed = arrays_.extract(name);
  lock.unlock();
}

void ArrayStore::check(const std::string& name, const Precondition& precondition) const {
  const std::lock_guard lock(mutex_);
  precondition(version_of(name));
}

std::map<std::string, StoredArray> ArrayStore::all() const {
  const std::lock_guard lock(mutex_);
  return arrays_;
}

std::vector<StoredArray> ArrayStore::exchange(const std::map<std::string, Array>& arrays) {
  const std::size_t added =
      std::ranges::count_if(arrays, [&](const auto& entry) { return !arrays_.contains(entry.first); });
  if (arrays_.size() + added > most_arrays) {
    throw Problem(Code::OutOfMemory,
                  str::format("At most {} arrays can be stored. Delete some.", most_arrays));
  }
  std::vector<StoredArray> replaced;
  replaced.reserve(arrays.size());
  for (const auto& [name, array] : arrays)
    replaced.push_back(std::exchange(arrays_[name], {array, ++last_version_}));
  return replaced;
}

std::optional<std::uint64_t> ArrayStore::version_of(const std::string& name) const {
  const auto found = arrays_.find(name);
  return found == arrays_.end() ? std::nullopt : std::optional(found->second.version);
}

}  // namespace clserve
