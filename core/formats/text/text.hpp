// From a file's bytes to text.
#pragma once

#include "model/memory/block.hpp"

namespace clserve {

struct Text {
  std::shared_ptr<Block> block;
  std::size_t start = 0;  // past a byte-order mark

  std::string_view view() const { return block->bytes().substr(start); }
};

// UTF-16 is known by its byte-order mark and becomes UTF-8. Other bytes stay as they are.
Text as_text(std::shared_ptr<Block> bytes, std::string_view field, Budget& budget);

// The text after its first lines.
Text without_lines(Text text, std::uint64_t lines);

// A copy with a line end added, unless it has one.
Text with_last_line_end(const Text& text, Budget& budget);

// Instruments pad names to a fixed length with zero bytes. In the first lines, these become spaces.
void blank_zero_padding(const Text& text);

// If `text` is no text, what it seems to be and what to do about that; else empty.
std::string binary_advice(std::string_view text);

}  // namespace clserve
