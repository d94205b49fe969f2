#pragma once

#include <cstdint>

#include "model/memory/block.hpp"

namespace clserve::cl {

// A block's pages between margins of the process's own. A page is copied when it is first written, so the
// block never changes.
class PrivateMapping {
 public:
  // Must come before the process stops being dumpable.
  static void open_page_table();
  // The values of a user's own file may start inside a page.
  static bool can_map(const Block& block);

  // `margin` is a whole number of pages. Throws out_of_memory.
  PrivateMapping(const Block& block, std::uint64_t margin);
  PrivateMapping(const PrivateMapping&) = delete;
  PrivateMapping& operator=(const PrivateMapping&) = delete;
  ~PrivateMapping();

  // With the margins.
  char* address() const { return address_; }
  // Drops what was written over the block's bytes.
  void restore() const;

 private:
  bool may_have_copies(std::uint64_t pages) const;

  char* address_ = nullptr;
  std::uint64_t margin_;
  std::uint64_t bytes_;
};

}  // namespace clserve::cl
