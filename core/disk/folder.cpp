#include "disk/folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdio>
#include <list>
#include <set>
#include <sstream>

#include "disk/format_version.hpp"
#include "disk/seal.hpp"
#include "system/files.hpp"
#include "system/log.hpp"
#include "system/paths.hpp"
#include "system/str.hpp"

namespace clserve::disk {
namespace {

constexpr std::string_view journal_suffix = ".clserve-commit";

void make_folder(const std::string& path) {
  if (::access(path.c_str(), F_OK) == 0) return;
  if (errno == ENOENT && folder_of(path) != path) make_folder(folder_of(path));
  if (::mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) throw disk_problem("create", path);
  sync_folder(folder_of(path));
}

Descriptor lock_folder(const std::string& root) {
  const std::string path = root + "/clserve.lock";
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file) throw disk_problem("create", path);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) throw disk_problem("lock", path);
  throw invalid("", str::format("Another clserve is using the data folder {}. Stop it, or give --data-dir "
                                "another folder.",
                                root));
}

// One change, with a second name for the file that it displaces, so that it can be taken back.
class Replacement {
 public:
  Replacement(const Folder& folder, const Folder::Change& change)
      : path_(folder.root + '/' + change.file), displaced_(Draft::new_path(folder.drafts)) {
    if (::link(path_.c_str(), displaced_.c_str()) != 0) {
      is_new_ = errno == ENOENT;
      // FAT and Android have no links, and a full disk must not keep a file from being removed.
      if (errno == EIO) throw disk_problem("keep hold of", path_);
    }
    if (change.draft ? ::rename(change.draft->path().c_str(), path_.c_str()) == 0
                     : ::unlink(path_.c_str()) == 0)
      return;
    const Problem problem = disk_problem(change.draft ? "replace" : "remove", path_);
    ::unlink(displaced_.c_str());
    throw Problem(problem);
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() { ::unlink(displaced_.c_str()); }

  bool undo() const {
    return (is_new_ ? ::unlink(path_.c_str()) : ::rename(displaced_.c_str(), path_.c_str())) == 0;
  }

 private:
  std::string path_;
  std::string displaced_;
  bool is_new_ = false;
};

// Says that several drafts belong together. Once it is on the disk, a start after a crash renames them all.
class Journal {
 public:
  Journal(const Folder& folder, const std::vector<Folder::Change>& changes) : draft_(folder.drafts) {
    std::string lines;
    for (const auto& [file, draft] : changes)
      lines += str::format("{} {}\n", draft->path().substr(folder.root.size() + 1), file);
    path_ = path_for(folder, lines);
    draft_.write(0, lines);
    draft_.sync();
    sync_folder(folder.drafts);
    if (::rename(draft_.path().c_str(), path_.c_str()) != 0) throw disk_problem("create", path_);
  }
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal() { ::unlink(path_.c_str()); }

  static void replay(const Folder& folder, const std::string& path) {
    const std::optional<std::string> content = read_file(path);
    if (!content) throw disk_problem("read", path);
    if (path != path_for(folder, *content))
      return log::error(
          str::format("{} is damaged. Of the arrays that the last job stored together, some may be "
                      "the old ones: run it again.",
                      path));
    std::istringstream lines(*content);
    for (std::string draft, file; lines >> draft >> file;) {
      file.insert(0, folder.root + '/');
      draft.insert(0, folder.root + '/');
      if (::rename(draft.c_str(), file.c_str()) != 0 && errno != ENOENT) throw disk_problem("replace", file);
      sync_folder(folder_of(file));
    }
  }

 private:
  // Its name is its checksum, since a damaged list could move any file.
  static std::string path_for(const Folder& folder, std::string_view lines) {
    return str::format("{}/{}{}", folder.drafts, digest_of(lines), journal_suffix);
  }

  std::string path_;
  Draft draft_;
};

}  // namespace

Folder::Folder(std::string path) : root(std::move(path)) {
  make_folder(root);
  const bool was_used = has_format_version(root);  // first, so that a later release's folder stays as it is
  lock_ = lock_folder(root);
  make_folder(drafts);
  if (::access(drafts.c_str(), W_OK | X_OK) != 0) throw disk_problem("write in", drafts);
  recover();
  if (!was_used) write(std::string(format_file), str::format("{}\n", format_version));
}

void Folder::recover() const {
  const std::vector<std::string> left = list_folder(drafts);
  for (const std::string& path : left) {
    if (path.ends_with(journal_suffix)) Journal::replay(*this, path);
  }
  for (const std::string& path : left) {
    if (path.ends_with(journal_suffix) || Draft::is_path_of_one(path)) ::unlink(path.c_str());
  }
}

// A daemon that was killed may have left entries unsynced, which are about to be built on.
void Folder::make_subfolder(const std::string& name) const {
  make_folder(root + '/' + name);
  sync_folder(root);
  sync_folder(root + '/' + name);
}

void Folder::commit(const std::vector<Change>& changes) const {
  std::optional<Journal> journal;
  std::list<Replacement> done;
  std::set<std::string> folders;
  for (const Change& change : changes) folders.insert(folder_of(root + '/' + change.file));
  try {
    if (changes.size() > 1) {
      journal.emplace(*this, changes);
      sync_folder(drafts);
    }
    for (const Change& change : changes) done.emplace_back(*this, change);
    for (const std::string& folder : folders) sync_folder(folder);
  } catch (Problem& problem) {
    journal.reset();
    bool is_undone = true;
    for (const Replacement& replacement : done) is_undone &= replacement.undo();
    if (!is_undone) problem.detail += " The change could not be taken back, and may or may not last.";
    try {
      sync_folder(drafts);
      for (const std::string& folder : folders) sync_folder(folder);
    } catch (const Problem& further) {
      log::error(further.detail);
    }
    throw;
  }
}

void Folder::write(const std::string& file, std::string_view content) const {
  const Draft draft(drafts);
  draft.write(0, content);
  draft.sync();
  commit({{file, &draft}});
}

void Folder::set_aside(const std::string& file) const {
  const std::string path = root + '/' + file;
  const std::string aside = str::format("{}.damaged-{}", path, unique_word());
  if (::rename(path.c_str(), aside.c_str()) != 0) {
    if (errno == ENOENT) return;
    throw disk_problem("move aside", path);
  }
  sync_folder(folder_of(path));
  log::warning(str::format("The damaged file {} is now {}.", file, aside));
}

}  // namespace clserve::disk
