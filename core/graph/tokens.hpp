// An expression's words, as Python splits them.
#pragma once

#include <string>
#include <vector>

#include "graph/type.hpp"

namespace clserve {

struct Lexeme {
  enum class Kind { Numeral, Name, Text, Mark, End };
  Kind kind = Kind::End;
  std::string_view text;  // a Text's is without its quotes
  std::size_t offset = 0;
  Number number;

  bool is(std::string_view word) const { return kind != Kind::Text && text == word; }
};

// The last one is End. Throws invalid, with a diagnostic.
std::vector<Lexeme> lexemes_of(std::string_view text);

bool is_identifier(std::string_view text);

// A numeral of a request: an integer if it is written as one.
Number number_from(std::string_view numeral);

}  // namespace clserve
