// Files that hold users' data. Whatever fails throws disk_full or disk_failed, and names the file.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/problem.hpp"
#include "system/descriptor.hpp"

namespace clserve {

// From errno. `action` follows "Cannot".
Problem disk_problem(std::string_view action, const std::string& path);

// Throws disk_full if the folder's disk lacks that much room.
void check_disk_room(const std::string& folder, std::uint64_t bytes);

// Makes the folder's entries survive a power cut.
void sync_folder(const std::string& folder);

// Sixteen hexadecimal digits that no other call gives, in any run.
std::string unique_word();

class DiskFile {
 public:
  DiskFile(std::string path, int flags);
  DiskFile(std::string path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {}

  const std::string& path() const { return path_; }
  int descriptor() const { return file_.get(); }
  struct stat status() const;

  // Throws damaged if the file ends sooner.
  void read(std::uint64_t offset, std::span<char> into) const;
  // Shorter if the file ends sooner.
  std::string read_up_to(std::uint64_t offset, std::size_t bytes) const;

  void write(std::uint64_t offset, std::string_view bytes) const;
  void resize(std::uint64_t size) const;
  // Takes the room now, since a write through a mapping has no way to fail.
  void reserve(std::uint64_t size) const;
  void sync() const;

 private:
  std::size_t read_some(std::uint64_t offset, std::span<char> into) const;

  std::string path_;
  Descriptor file_;
};

// A new file, which is removed with this unless it has been renamed.
class Draft : public DiskFile {
 public:
  explicit Draft(const std::string& folder);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  static std::string new_path(const std::string& folder);
  static bool is_path_of_one(std::string_view path);
};

}  // namespace clserve
