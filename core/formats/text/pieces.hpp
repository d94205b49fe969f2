#pragma once

#include <string_view>
#include <vector>

namespace clserve {

struct Piecing {
  std::size_t least_bytes;
  std::size_t most_pieces;
};

// Only the fuzzer changes this, so that its short texts are cut too.
extern Piecing piecing;

// Cuts a long text into about equal pieces, one for each core, which all but the last end with `boundary`.
// A short text stays whole.
std::vector<std::string_view> pieces_for_cores(std::string_view text, char boundary);

}  // namespace clserve
