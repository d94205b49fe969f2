#pragma once

#include <cstdint>

namespace clserve {

// Waits for a slot to decode a body, and holds it. Parsing takes up to some 20 MB that no budget counts, so
// only as many long bodies as the machine has room for are decoded at once. A short one never waits.
class DecodingSlot {
 public:
  explicit DecodingSlot(std::uint64_t body_bytes);
  DecodingSlot(const DecodingSlot&) = delete;
  DecodingSlot& operator=(const DecodingSlot&) = delete;
  ~DecodingSlot();

 private:
  const bool counts_;
};

}  // namespace clserve
