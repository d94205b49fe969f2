// Reading DIR/arrays/NAME.npy, whether the daemon or a user has made it.
#pragma once

#include <optional>

#include "disk/seal.hpp"
#include "formats/npy.hpp"

namespace clserve::disk {

inline constexpr std::uint64_t head_length = 8;

bool is_array_name(std::string_view name);
// From the folder's root.
std::string file_of_array(const std::string& name);

struct ArrayNames {
  std::vector<std::string> served;
  std::vector<std::string> misnamed;  // the paths of the other .npy files
};
ArrayNames array_names_in(const std::string& root);

// What tells that a file has been changed.
struct FileState {
  static FileState of(const struct stat& status);
  bool operator==(const FileState&) const = default;

  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::int64_t seconds = 0;  // of its last modification
  std::int64_t nanoseconds = 0;
};

// One version of an array's file, as far as its header tells.
struct ArrayFile {
  // Says what is wrong with the content in `damage`, and throws only if the file cannot be read.
  static ArrayFile examine(const std::string& root, const DiskFile& file);

  std::uint64_t bytes() const { return bytes_of(array.dtype, array.shape); }
  std::uint64_t end() const { return start + bytes(); }
  // A file that a user has changed in place has the same seal, but another time.
  std::string version() const;
  // With its values. Only small ones, and those that need converting, are read now.
  Array load(const std::shared_ptr<Backing>& opened, Budget& budget) const;

  FileState state;
  std::optional<Problem> damage;
  Array array;       // without its block
  std::string head;  // the first elements' bytes
  NpyHeader layout;
  std::uint64_t start = 0;
  std::optional<Seal> seal;     // if the daemon has made it
  std::string stamp;            // the seal's, or what else tells it from other files
  bool is_interrupted = false;  // a crash has left an append unfinished
  Block::Names names;
};

// Throws damaged if the block's file has been cut short. Reading its mapping would then raise SIGBUS.
void check_not_truncated(const Block& block);

// Nothing if there is no such file.
std::optional<DiskFile> open_to_read(const std::string& path);

}  // namespace clserve::disk
