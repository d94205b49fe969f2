#include "graph/tokens.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "formats/text/numerals.hpp"
#include "graph/host.hpp"
#include "graph/syntax.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_identifier_letter(char letter) {
  return letter == '_' || (letter > 0 && letter < 127 && std::isalnum(letter) != 0);
}

std::optional<Integer> integer_in_base(std::string_view digits, std::size_t base) {
  Integer value;
  for (const char letter : digits) {
    const std::size_t digit = std::string_view("0123456789abcdef").substr(0, base).find(letter);
    if (digit == digits.npos) return std::nullopt;
    value = bounded(value * base + digit);
  }
  return digits.empty() ? std::nullopt : std::optional(value);
}

Number literal_number(std::string_view written) {
  std::string text = str::lowercase(written);
  if (text.back() != '_' && text.find("__") == text.npos) std::erase(text, '_');
  const std::size_t prefix =
      text.size() > 1 && text[0] == '0' ? std::string_view("box").find(text[1]) : text.npos;
  if (prefix != text.npos) {
    if (const auto value = integer_in_base(text.substr(2), std::array{2, 8, 16}[prefix])) return *value;
  } else if (std::ranges::all_of(text, is_decimal_digit)) {
    if (text[0] != '0' || text.find_first_not_of('0') == text.npos) return number_from(text);
    throw invalid("", str::format("{} has a leading zero. Leave it out, or write 0o for an octal number.",
                                  str::quote(written)));
  } else if (const auto real = to_double(text)) {
    return *real;
  }
  throw invalid("",
                str::format("{} is no number. {}", str::quote(written),
                            text.ends_with('j') ? "There are no complex numbers here."
                                                : "A product needs its *, as in 2*x. A stored array whose "
                                                  "name starts with a digit needs another in args."));
}

std::size_t length_of_number(std::string_view text) {
  const bool is_hexadecimal = str::lowercase(text.substr(0, 2)) == "0x";
  std::size_t end = 1;
  const auto is_exponent_sign = [&] {
    return (text[end] == '+' || text[end] == '-') && (text[end - 1] | 0x20) == 'e' && !is_hexadecimal;
  };
  while (end < text.size() && (is_identifier_letter(text[end]) || text[end] == '.' || is_exponent_sign()))
    ++end;
  return end;
}

Lexeme first_lexeme(std::string_view rest) {
  if (is_decimal_digit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_decimal_digit(rest[1]))) {
    const std::string_view written = rest.substr(0, length_of_number(rest));
    return {.kind = Lexeme::Kind::Numeral, .text = written, .number = literal_number(written)};
  }
  if (is_identifier_letter(rest[0]))
    return {Lexeme::Kind::Name, {rest.begin(), std::ranges::find_if_not(rest, is_identifier_letter)}};
  if (rest[0] == '"' || rest[0] == '\'') {
    const std::size_t end = rest.find(rest[0], 1);
    if (end == rest.npos) throw invalid("", "This quote is never closed.");
    return {Lexeme::Kind::Text, rest.substr(1, end - 1)};
  }
  for (const std::string_view mark : {"...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"}) {
    if (rest.starts_with(mark)) return {Lexeme::Kind::Mark, mark};
  }
  if (rest[0] > ' ' && rest[0] <= '~') return {Lexeme::Kind::Mark, rest.substr(0, 1)};
  throw invalid("",
                "This character is not plain ASCII. Operators are written * / - <= >= and **, and quotes are "
                "straight.");
}

}  // namespace

std::vector<Lexeme> lexemes_of(std::string_view text) {
  std::vector<Lexeme> lexemes;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != text.npos;) {
    if (text[at] == '#') {
      at = text.find('\n', at);
      continue;
    }
    try {
      lexemes.push_back(first_lexeme(text.substr(at)));
    } catch (const Problem& problem) {
      throw located(problem, text, at);
    }
    lexemes.back().offset = at;
    at += lexemes.back().text.size() + (lexemes.back().kind == Lexeme::Kind::Text ? 2 : 0);
  }
  lexemes.push_back({.offset = text.find_last_not_of(" \t\r\n") + 1});
  return lexemes;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_decimal_digit(text[0]) && std::ranges::all_of(text, is_identifier_letter);
}

Number number_from(std::string_view numeral) {
  if (!is_integer_numeral(numeral)) return to_double(numeral).value();
  const Integer magnitude = integer_in_base(numeral.substr(numeral.find_first_not_of("+-")), 10).value();
  return numeral.starts_with('-') ? -magnitude : magnitude;
}

}  // namespace clserve
