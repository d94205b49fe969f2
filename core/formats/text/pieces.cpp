#include "formats/text/pieces.hpp"

#include <algorithm>
#include <thread>

namespace clserve {

Piecing piecing{512 * 1024, std::clamp(std::thread::hardware_concurrency(), 2U, 8U)};

std::vector<std::string_view> pieces_for_cores(std::string_view text, char boundary) {
  std::vector<std::string_view> pieces;
  for (std::size_t left = std::min(text.size() / piecing.least_bytes, piecing.most_pieces); left > 1;
       --left) {
    const std::size_t last = text.find(boundary, text.size() / left);
    if (last == std::string_view::npos) break;
    pieces.push_back(text.substr(0, last + 1));
    text.remove_prefix(last + 1);
  }
  pieces.push_back(text);
  return pieces;
}

}  // namespace clserve
