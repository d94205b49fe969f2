#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "disk/array_writing.hpp"
#include "operands/rows.hpp"

namespace clserve {

// Throws invalid unless `name` can name a stored array, or a function.
void check_array_name(std::string_view name, std::string_view field, std::string_view what = "an array");

// One version of a named array.
struct StoredArray {
  Array array;          // without its block if that is in a file
  std::string version;  // which no other content gets, in any run
  std::shared_ptr<const disk::ArrayFile> file;
  std::shared_ptr<Backing> opened;  // keeps this version readable, whatever becomes of its name

  // Its first elements, at least. It never waits for the disk.
  Array head() const;
};

// The arrays that users have named, in memory or in a data folder. Safe for any thread. Readers never
// wait for a write to the disk.
class ArrayStore {
 public:
  // In memory each may hold a descriptor, and the system has only so many.
  static constexpr std::size_t most_arrays = 10000;

  // Sees a name's present version, if it has one, while nothing can change that. It throws to forbid a
  // change.
  using Precondition = std::function<void(const std::optional<std::string>&)>;

  // Arrays that are ready to get their names.
  struct Prepared {
    std::map<std::string, StoredArray> arrays;
    std::vector<disk::Folder::Change> changes;
    std::vector<std::shared_ptr<Backing>> drafts;
  };

  ArrayStore() = default;
  // With a folder, reads its files' headers, and lets the budget overflow into it.
  ArrayStore(Budget& budget, const disk::Folder* folder);

  // With a folder this writes them, which takes long.
  Prepared prepare(const std::map<std::string, Array>& arrays);
  // Stores all or none.
  void put(const Prepared& prepared, const Precondition& precondition = {});
  void put(const std::map<std::string, Array>& arrays) { put(prepare(arrays)); }
  // `rows_for` gets the array without its block, or null if there is none yet.
  StoredArray append(const std::string& name, const std::function<Rows(const Array*)>& rows_for,
                     const Precondition& precondition);

  // These throw not_found, which blames `field`, or damaged.
  StoredArray find(const std::string& name, std::string_view field = {}) const;
  Array get(const std::string& name, std::string_view field = {}) const { return load(find(name, field)); }
  // With its block.
  Array load(const StoredArray& found) const;
  void remove(const std::string& name, const Precondition& precondition);

  // These open no file, and leave the damaged ones out.
  std::optional<StoredArray> peek(const std::string& name) const;
  std::map<std::string, StoredArray> all() const;

 private:
  class WriteLock;
  struct Entry {
    StoredArray stored;
    std::weak_ptr<Backing> opened;
    bool is_in_doubt = false;  // a change has failed, so the file is examined anew
  };

  std::string path_of(const std::string& name) const;
  void add_draft(Prepared& prepared, const std::string& name, disk::ArrayDraft draft) const;
  StoredArray lengthen(WriteLock& writer, const std::string& name, const StoredArray& present,
                       const Rows& rows);
  // Needs the lock. Brings the name's entry in line with its file, and gives that opened.
  std::shared_ptr<Backing> open(const std::string& name, Budget::Lease lease) const;

  Budget* budget_ = nullptr;
  const disk::Folder* folder_ = nullptr;
  Budget on_disk_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Entry> entries_;
  std::set<std::string> changing_;
  std::condition_variable changed_;
};

}  // namespace clserve
