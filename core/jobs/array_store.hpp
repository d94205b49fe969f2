#pragma once

#include <map>
#include <mutex>
#include <string>

#include "model/array.hpp"

namespace clserve {

// Throws invalid unless `name` can name a stored array.
void check_array_name(std::string_view name, std::string_view field);

// The arrays that users have named. Safe for any thread.
class ArrayStore {
 public:
  // Each may hold a descriptor, and the system has only so many.
  static constexpr std::size_t most_arrays = 10000;

  // Stores all or, past most_arrays, none. Returns how many of the names are new.
  std::size_t put(const std::map<std::string, Array>& arrays);
  // Both throw not_found, which blames `field`.
  Array get(const std::string& name, std::string_view field = {}) const;
  void remove(const std::string& name);

  std::map<std::string, Array> all() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Array> arrays_;
};

}  // namespace clserve
