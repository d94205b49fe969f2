#include "custom/compiling/source.hpp"

#include <utility>

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

// Reads a source as the preprocessor does: trigraphs replaced, continued lines joined, any line end as \n.
class SourceReader {
 public:
  explicit SourceReader(std::string_view source) : rest_(source) {}

  bool done() const { return rest_.empty(); }
  std::size_t left() const { return rest_.size(); }
  std::uint32_t line() const { return line_; }

  // Gives \n at the end.
  char next() {
    if (is_at_plain_letter()) return take(1, rest_[0]);
    char letter = next_unjoined();
    while (letter == '\\' && skip_line_end()) letter = next_unjoined();
    return letter;
  }

  // Moves past `text` if that comes next.
  bool skip(std::string_view text) {
    if (peek() != text[0]) return false;
    SourceReader ahead = *this;
    for (const char letter : text) {
      if (ahead.next() != letter) return false;
    }
    *this = ahead;
    return true;
  }

  // Moves past spaces and comments, but not past the end of the line.
  void skip_blanks() {
    while (!done()) {
      const char letter = peek();
      if (letter == ' ' || letter == '\t' || letter == '\f' || letter == '\v') {
        next();
      } else if (letter == '/' && skip("/*")) {
        while (!done() && !skip("*/")) next();
      } else if (letter == '/' && skip("//")) {
        while (peek() != '\n') next();
      } else {
        return;
      }
    }
  }

  // A literal that is never closed ends with its line.
  void skip_literal(char quote) {
    while (peek() != '\n') {
      const char letter = next();
      if (letter == quote) return;
      if (letter == '\\' && peek() != '\n') next();
    }
  }

  std::string word() {
    std::string letters;
    while (is_word_letter(peek())) letters += next();
    return letters;
  }

 private:
  bool is_at_plain_letter() const {
    return !done() && rest_[0] != '?' && rest_[0] != '\\' && rest_[0] != '\r';
  }
  char peek() const { return is_at_plain_letter() ? rest_[0] : SourceReader(*this).next(); }

  char take(std::size_t length, char meaning) {
    rest_.remove_prefix(length);
    if (meaning == '\n') ++line_;
    return meaning;
  }

  char next_unjoined() {
    if (rest_.empty()) return '\n';
    if (rest_.starts_with("?\?=")) return take(3, '#');
    if (rest_.starts_with("?\?/")) return take(3, '\\');
    if (rest_.starts_with("?\?'")) return take(3, '^');
    if (rest_.starts_with("\r\n")) return take(2, '\n');
    return take(1, rest_[0] == '\r' ? '\n' : rest_[0]);
  }

  // Compilers forgive spaces between a backslash and the end of its line.
  bool skip_line_end() {
    const std::size_t end = rest_.find_first_not_of(" \t\f\v");
    if (end == rest_.npos || (rest_[end] != '\n' && rest_[end] != '\r')) return false;
    rest_.remove_prefix(end);
    next_unjoined();
    return true;
  }

  std::string_view rest_;
  std::uint32_t line_ = 1;
};

}  // namespace

void for_each_token(std::string_view source, const std::function<void(const SourceToken&)>& visit) {
  SourceReader reader(source);
  bool starts_line = true;
  for (reader.skip_blanks(); !reader.done(); reader.skip_blanks()) {
    const std::size_t offset = source.size() - reader.left();
    const bool is_directive = starts_line && (reader.skip("#") || reader.skip("%:"));
    const std::uint32_t line = reader.line();
    if (is_directive) reader.skip_blanks();
    std::string text = reader.word();
    if (text.empty()) text = reader.next();
    starts_line = text[0] == '\n';
    if (text[0] == '"' || text[0] == '\'') {
      reader.skip_literal(text[0]);
    } else {
      visit({std::move(text), line, offset, is_directive});
    }
  }
}

std::uint32_t line_ends_in(std::string_view text) {
  std::uint32_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i)
    count += text[i] == '\n' || (text[i] == '\r' && !text.substr(i + 1).starts_with('\n'));
  return count;
}

bool reads_a_file(const SourceToken& token) {
  return token.is_directive && (token.text == "include" || token.text == "include_next" ||
                                token.text == "import" || token.text == "embed");
}

std::optional<std::uint32_t> line_of_include(std::string_view source) {
  std::optional<std::uint32_t> line;
  for_each_token(source, [&](const SourceToken& token) {
    if (!line && reads_a_file(token)) line = token.line;
  });
  return line;
}

std::string_view checked_text(std::string_view text, const std::string& field) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  // Every one: the compiler would skip the next, and find an #include that we did not.
  while (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.find('\0') == text.npos) return text;
  throw invalid(
      field,
      str::format("`{}` holds zero bytes, so it is UTF-16 or no text at all. Save the OpenCL C as UTF-8.",
                  field));
}

std::string_view sending_hint(std::string_view source) {
  const std::string_view text = str::trim(source);
  if (text.ends_with(".cl") && text.find('\n') == text.npos) {
    return " The source is only a file's name. To send the file with curl, use -F source=@file.cl.";
  }
  if (text.find(';') == text.npos && !text.ends_with('}')) {
    return " The source seems cut short: curl -F 'source=...' ends the text at the first ';'. Use "
           "-F source=@file.cl, or --form-string.";
  }
  return {};
}

}  // namespace clserve::user_kernel
