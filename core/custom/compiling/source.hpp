// What can be told from a source's text alone.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace clserve::user_kernel {

constexpr bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_';
}

// A name, a number, a single mark or a line's end, outside comments and literals. A directive's name stands
// for its # too, and has its place.
struct SourceToken {
  std::string text;  // never empty
  std::uint32_t line = 0;
  std::size_t offset = 0;
  bool is_directive = false;
};

void for_each_token(std::string_view source, const std::function<void(const SourceToken&)>& visit);

std::uint32_t line_ends_in(std::string_view text);

bool reads_a_file(const SourceToken& token);

// The line of the first directive that reads another file, however it is spelled.
std::optional<std::uint32_t> line_of_include(std::string_view source);

// Without a byte order mark. Throws invalid unless it is text.
std::string_view checked_text(std::string_view text, const std::string& field);

// A sentence on how a source that does not build may have been spoiled on its way here; often none.
std::string_view sending_hint(std::string_view source);

}  // namespace clserve::user_kernel
