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

std::size_t ArrayStore::put(const std::map<std::string, Array>& arrays) {
  std::vector<Array> replaced;  // outlives the lock: freeing gigabytes takes a while
  replaced.reserve(arrays.size());
  const std::lock_guard lock(mutex_);
  const std::size_t added =
      std::ranges::count_if(arrays, [&](const auto& entry) { return !arrays_.contains(entry.first); });
  if (arrays_.size() + added > most_arrays) {
    throw Problem(Code::OutOfMemory,
                  str::format("At most {} arrays can be stored. Delete some.", most_arrays));
  }
  for (const auto& [name, array] : arrays) replaced.push_back(std::exchange(arrays_[name], array));
  return added;
}

Array ArrayStore::get(const std::string& name, std::string_view field) const {
  const std::lock_guard lock(mutex_);
  const auto found = arrays_.find(name);
  if (found == arrays_.end()) throw no_such_array(name, field);
  return found->second;
}

void ArrayStore::remove(const std::string& name) {
  std::unique_lock lock(mutex_);
  const auto removed = arrays_.extract(name);
  lock.unlock();
  if (!removed) throw no_such_array(name, {});
}

std::map<std::string, Array> ArrayStore::all() const {
  const std::lock_guard lock(mutex_);
  return arrays_;
}

}  // namespace clserve
