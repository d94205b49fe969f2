#include "jobs/stored/array_store.hpp"

#include <algorithm>

#include "model/problem.hpp"
#include "system/log.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

Problem no_such_array(const std::string& name, std::string_view field, bool lasts) {
  return {Code::NotFound,
          str::format("There is no stored array named {}. GET /v1/arrays lists them{}.", str::quote(name),
                      lasts ? "" : "; without --data-dir they last only until the daemon stops"),
          std::string(field)};
}

StoredArray stored_in(disk::ArrayFile file) {
  const auto kept = std::make_shared<const disk::ArrayFile>(std::move(file));
  return {kept->array, kept->version(), kept};
}

bool is_damaged(const StoredArray& stored) { return stored.file && stored.file->damage; }

}  // namespace

void check_array_name(std::string_view name, std::string_view field, std::string_view what) {
  if (disk::is_array_name(name)) return;
  throw invalid(field, str::format("{} cannot name {}. Use 1 to 64 letters, digits, '_', '.' and '-', "
                                   "and do not start with '.' or '-'.",
                                   str::quote(name), what));
}

Array StoredArray::head() const {
  if (!file) return array;
  return {array.dtype, {file->head.size() / size_of(array.dtype)}, Block::view(file->names, file->head)};
}

// The sole right to change some names. It holds their files open, so readers get the old versions.
class ArrayStore::WriteLock {
 public:
  WriteLock(ArrayStore& store, std::set<std::string> names) : store_(store), names_(std::move(names)) {
    std::vector<Budget::Lease> leases(names_.size());
    for (Budget::Lease& lease : leases)
      lease = store_.folder_ ? store_.budget_->take_file() : Budget::Lease();
    std::unique_lock lock(store_.mutex_);
    store_.changed_.wait(lock, [&] {
      return std::ranges::none_of(names_,
                                  [&](const std::string& name) { return store_.changing_.contains(name); });
    });
    for (auto lease = leases.begin(); const std::string& name : names_) {
      const std::shared_ptr<Backing> opened =
          store_.folder_ ? store_.open(name, std::move(*lease++)) : nullptr;
      const auto entry = store_.entries_.find(name);
      if (entry != store_.entries_.end()) (before_[name] = entry->second.stored).opened = opened;
    }
    store_.changing_.insert(names_.begin(), names_.end());
  }
  WriteLock(const WriteLock&) = delete;
  WriteLock& operator=(const WriteLock&) = delete;
  // What was replaced is freed after the lock, as gigabytes take a while.
  ~WriteLock() {
    const std::lock_guard lock(store_.mutex_);
    for (const std::string& name : names_) {
      const auto entry = store_.entries_.find(name);
      if (entry != store_.entries_.end()) entry->second.is_in_doubt = is_writing_;
    }
    end();
  }

  const StoredArray* before(const std::string& name) const {
    const auto found = before_.find(name);
    return found == before_.end() ? nullptr : &found->second;
  }
  void check(const Precondition& precondition) const {
    for (const std::string& name : names_) {
      if (precondition) precondition(before(name) ? std::optional(before(name)->version) : std::nullopt);
    }
  }

  void put(const Prepared& prepared) {
    if (before_.size() < names_.size()) check_count();
    begin_writing();
    if (store_.folder_) store_.folder_->commit(prepared.changes);
    publish(prepared.arrays);
  }
  void remove(const std::string& name) {
    begin_writing();
    if (store_.folder_ && !is_damaged(*before(name))) store_.folder_->commit({{disk::file_of_array(name)}});
    const std::lock_guard lock(store_.mutex_);
    store_.entries_.erase(name);
    end();
  }

  void begin_writing() {
    is_writing_ = true;
    for (const auto& [name, stored] : before_) {
      if (is_damaged(stored)) store_.folder_->set_aside(disk::file_of_array(name));
    }
  }
  void publish(const std::map<std::string, StoredArray>& arrays) {
    const std::lock_guard lock(store_.mutex_);
    for (const auto& [name, stored] : arrays) store_.entries_[name] = {stored};
    end();
  }

 private:
  // Under the same lock as the change, since readers open no file whose name is changing.
  void end() {
    for (const std::string& name : std::exchange(names_, {})) store_.changing_.erase(name);
    store_.changed_.notify_all();
  }

  void check_count() const {
    const std::lock_guard lock(store_.mutex_);
    const std::size_t coming = std::ranges::count_if(
        store_.changing_, [&](const std::string& name) { return !store_.entries_.contains(name); });
    if (store_.entries_.size() + coming <= most_arrays) return;
    throw Problem(Code::OutOfMemory,
                  str::format("At most {} arrays can be stored. Delete some.", most_arrays));
  }

  ArrayStore& store_;
  std::set<std::string> names_;
  std::map<std::string, StoredArray> before_;
  bool is_writing_ = false;
};

ArrayStore::ArrayStore(Budget& budget, const disk::Folder* folder) : budget_(&budget), folder_(folder) {
  if (!folder_) return;
  on_disk_.overflow_from(budget, folder_->drafts);
  folder_->make_subfolder("arrays");
  for (const std::string& name : disk::array_names_in(folder_->root).served) {
    try {
      open(name, {});
    } catch (const Problem& problem) {
      entries_[name] = {stored_in({.damage = problem})};
    }
  }
  for (const auto& [name, entry] : entries_) {
    if (is_damaged(entry.stored)) log::error(entry.stored.file->damage.value().detail);
  }
}

ArrayStore::Prepared ArrayStore::prepare(const std::map<std::string, Array>& arrays) {
  Prepared prepared;
  for (auto [name, array] : arrays) {
    if (budget_) array.columns = array.columns.counted_in(*budget_);
    if (folder_) {
      add_draft(prepared, name, disk::draft_array(*folder_, on_disk_, array, {array.block}));
    } else {
      prepared.arrays[name] = {array, unique_word()};
    }
  }
  return prepared;
}

void ArrayStore::add_draft(Prepared& prepared, const std::string& name, disk::ArrayDraft draft) const {
  prepared.arrays[name] = stored_in(std::move(draft.file));
  prepared.changes.push_back({disk::file_of_array(name), draft.backing->draft.get()});
  prepared.drafts.push_back(std::move(draft.backing));
}

void ArrayStore::put(const Prepared& prepared, const Precondition& precondition) {
  std::set<std::string> names;
  for (const auto& [name, stored] : prepared.arrays) names.insert(name);
  if (names.empty()) return;
  WriteLock writer(*this, std::move(names));
  writer.check(precondition);
  writer.put(prepared);
}

StoredArray ArrayStore::append(const std::string& name, const std::function<Rows(const Array*)>& rows_for,
                               const Precondition& precondition) {
  WriteLock writer(*this, {name});
  const StoredArray* present = writer.before(name);
  if (present && is_damaged(*present)) throw Problem(present->file->damage.value());
  writer.check(precondition);
  const Rows rows = rows_for(present ? &present->array : nullptr);
  if (present) return rows.array.shape.front() == 0 ? *present : lengthen(writer, name, *present, rows);
  const Prepared prepared = prepare({{name, rows.array}});
  writer.put(prepared);
  return prepared.arrays.at(name);
}

StoredArray ArrayStore::lengthen(WriteLock& writer, const std::string& name, const StoredArray& present,
                                 const Rows& rows) {
  Array longer = present.array;
  longer.shape = rows.shape_with_them;
  Prepared prepared;
  writer.begin_writing();
  if (!folder_) {
    longer.block = Block::joined(*budget_, *present.array.block, *rows.array.block);
    writer.put(prepared = prepare({{name, longer}}));
  } else if (auto file =
                 disk::append_in_place(path_of(name), *present.file, longer.shape, *rows.array.block)) {
    prepared.arrays[name] = stored_in(std::move(*file));
    writer.publish(prepared.arrays);
  } else {
    add_draft(prepared, name,
              disk::draft_array(*folder_, on_disk_, longer, {load(present).block, rows.array.block}));
    writer.put(prepared);
  }
  return prepared.arrays.at(name);
}

StoredArray ArrayStore::find(const std::string& name, std::string_view field) const {
  Budget::Lease lease = folder_ ? budget_->take_file() : Budget::Lease();
  std::shared_ptr<Backing> opened;
  const std::lock_guard lock(mutex_);
  auto entry = entries_.find(name);
  if (folder_ && entry != entries_.end()) {
    opened = entry->second.opened.lock();
    if (!opened && !changing_.contains(name)) opened = open(name, std::move(lease));
    entry = entries_.find(name);
  }
  if (entry == entries_.end()) throw no_such_array(name, field, folder_ != nullptr);
  StoredArray found = entry->second.stored;
  if (is_damaged(found))
    throw Problem(found.file->damage.value().code, found.file->damage.value().detail, std::string(field));
  found.opened = std::move(opened);
  return found;
}

Array ArrayStore::load(const StoredArray& found) const {
  return found.file ? found.file->load(found.opened, *budget_) : found.array;
}

void ArrayStore::remove(const std::string& name, const Precondition& precondition) {
  if (!disk::is_array_name(name)) throw no_such_array(name, {}, folder_ != nullptr);
  WriteLock writer(*this, {name});
  if (!writer.before(name)) throw no_such_array(name, {}, folder_ != nullptr);
  writer.check(precondition);
  writer.remove(name);
}

std::optional<StoredArray> ArrayStore::peek(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(name);
  if (entry == entries_.end() || is_damaged(entry->second.stored)) return std::nullopt;
  return entry->second.stored;
}

std::map<std::string, StoredArray> ArrayStore::all() const {
  std::map<std::string, StoredArray> arrays;
  const std::lock_guard lock(mutex_);
  for (const auto& [name, entry] : entries_) {
    if (!is_damaged(entry.stored)) arrays.emplace_hint(arrays.end(), name, entry.stored);
  }
  return arrays;
}

std::string ArrayStore::path_of(const std::string& name) const {
  return folder_->root + '/' + disk::file_of_array(name);
}

std::shared_ptr<Backing> ArrayStore::open(const std::string& name, Budget::Lease lease) const {
  auto opened = std::make_shared<Backing>();
  opened->file_lease = std::move(lease);
  opened->on_disk = true;
  opened->file = disk::open_to_read(path_of(name));
  if (!opened->file) {
    entries_.erase(name);
    return nullptr;
  }
  auto entry = entries_.find(name);
  if (entry == entries_.end() || entry->second.is_in_doubt || is_damaged(entry->second.stored) ||
      entry->second.stored.file->state != disk::FileState::of(opened->file->status())) {
    disk::ArrayFile file = disk::ArrayFile::examine(folder_->root, *opened->file);
    if (file.is_interrupted) disk::mend(path_of(name), file);
    entry = entries_.insert_or_assign(name, Entry{stored_in(std::move(file))}).first;
  }
  if (is_damaged(entry->second.stored)) return nullptr;
  opened->start = entry->second.stored.file->start;
  entry->second.opened = opened;
  return opened;
}

}  // namespace clserve
