// The header of the daemon's own .npy files: one page, with what NumPy has no key for in a comment.
#pragma once

#include <optional>

#include "model/array.hpp"

namespace clserve::disk {

struct Seal {
  DType dtype = DType::Float32;
  Shape shape;
  std::string stamp;    // another for each write
  std::string columns;  // as columns_text gives them, or '@' and the digest of a text that is too long

  std::string page() const;
  // Nothing unless the page is whole.
  static std::optional<Seal> in(std::string_view page);
  // Whole or not.
  static bool is_in(std::string_view header);
};

inline constexpr std::size_t most_sealed_columns_bytes = 3584;

// One word of plain ASCII.
std::string columns_text(const Columns& columns);
Columns columns_in(std::string_view text);

// Sixteen hexadecimal digits.
std::string digest_of(std::string_view bytes);

}  // namespace clserve::disk
