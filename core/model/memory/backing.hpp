#pragma once

#include <optional>

#include "model/memory/budget.hpp"
#include "model/memory/disk_file.hpp"

namespace clserve {

// The file that a large block lies in. An array's longer versions share it.
struct Backing {
  // Where a draft's values begin, which leaves a page for its header.
  static constexpr std::uint64_t header_bytes = 4096;

  // In memory or as a draft, as the budget has it. Throws out_of_memory, or what a DiskFile does.
  static std::shared_ptr<Backing> create(Budget& budget);

  Backing() = default;
  Backing(const Backing&) = delete;
  Backing& operator=(const Backing&) = delete;
  ~Backing();

  // Gives a new one that many zeros.
  void reserve(std::uint64_t size) const;
  void write(std::uint64_t offset, std::string_view bytes) const;
  void read(std::uint64_t offset, std::span<char> into) const;
  // For good, if it is in memory and new. Others are mapped in parts.
  void map_whole(std::uint64_t size);
  std::shared_ptr<char> map(std::uint64_t offset, std::uint64_t bytes) const;

  // Only for reading, if it is on disk.
  int descriptor() const { return file ? file->descriptor() : memory.descriptor(); }
  int writable_descriptor() const { return draft ? draft->descriptor() : descriptor(); }

  Budget::Lease lease;
  Budget::Lease file_lease;
  MappedFile memory;             // the daemon's, in memory
  std::optional<DiskFile> file;  // any other
  std::unique_ptr<Draft> draft;  // the same file, while it has no name
  std::atomic<bool> draft_is_taken = false;
  std::uint64_t start = 0;
  bool on_disk = false;
  bool writable = false;
  std::shared_ptr<SpareFiles> spares;
};

}  // namespace clserve
