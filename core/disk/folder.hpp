#pragma once

#include <vector>

#include "model/memory/disk_file.hpp"

namespace clserve::disk {

// The data folder, held by this process alone. It knows how files are replaced, and not what they hold.
class Folder {
 public:
  struct Change {
    std::string file;              // from the root: "arrays/a.npy"
    const Draft* draft = nullptr;  // synced; null removes the file
  };

  // Makes it if need be, and finishes what a crash has interrupted. Throws if another process holds it.
  explicit Folder(std::string path);

  const std::string root;
  const std::string drafts = root + "/drafts";

  void make_subfolder(const std::string& name) const;
  // Returns once the changes would survive a power cut, which leaves all or none of them. So does a failure.
  // Threads may call it side by side, for different files.
  void commit(const std::vector<Change>& changes) const;
  void write(const std::string& file, std::string_view content) const;
  // Gives a damaged file a name that is not served, and logs it.
  void set_aside(const std::string& file) const;

 private:
  void recover() const;

  Descriptor lock_;
};

}  // namespace clserve::disk
