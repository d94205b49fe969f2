#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "model/array.hpp"

namespace clserve {

// Throws invalid unless `name` can name a stored array.
void check_array_name(std::string_view name, std::string_view field);

struct StoredArray {
  Array array;
  std::uint64_t version = 0;  // which the store gives to no other content
};

// The arrays that users have named. Safe for any thread.
class ArrayStore {
 public:
  // Each may hold a descriptor, and the system has only so many.
  static constexpr std::size_t most_arrays = 10000;

  // Sees a name's present version, if it has one, while nothing can change that. It throws to forbid a
  // change.
  using Precondition = std::function<void(std::optional<std::uint64_t>)>;

  // Stores all or, past most_arrays, none.
  void put(const std::map<std::string, Array>& arrays);
  // Gives the new version.
  std::uint64_t put(const std::string& name, const Array& array, const Precondition& precondition);

  // These throw not_found, which blames `field`.
  StoredArray find(const std::string& name, std::string_view field = {}) const;
  Array get(const std::string& name, std::string_view field = {}) const { return find(name, field).array; }
  void remove(const std::string& name, const Precondition& precondition);

  // Tries a precondition ahead of a change that would be costly to prepare.
  void check(const std::string& name, const Precondition& precondition) const;

  std::map<std::string, StoredArray> all() const;

 private:
  // Both need the lock. What `exchange` gives should outlive that, as freeing gigabytes takes a while.
  std::vector<StoredArray> exchange(const std::map<std::string, Array>& arrays);
  std::optional<std::uint64_t> version_of(const std::string& name) const;

  mutable std::mutex mutex_;
  std::map<std::string, StoredArray> arrays_;
  std::uint64_t last_version_ = 0;
};

}  // namespace clserve
