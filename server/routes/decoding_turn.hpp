#pragma once

#include <cstdint>

namespace clserve {

// Waits for a turn to decode a body, and holds it. Parsing takes up to some 20 MB that no budget counts, so
// only as many long bodies as the machine has room for are decoded at once. A short one never waits.
class DecodingTurn {
 public:
  explicit DecodingTurn(std::uint64_t body_bytes);
  DecodingTurn(const DecodingTurn&) = delete;
  DecodingTurn& operator=(const DecodingTurn&) = delete;
  ~DecodingTurn();

 private:
  const bool counts_;
};

}  // namespace clserve
