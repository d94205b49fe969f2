#pragma once

#include <string>
#include <vector>

#include "graph/functions.hpp"

namespace clserve {

// An expression as it was written. A part's children come before it, and the last part is the whole.
struct Syntax {
  struct Part {
    enum class Kind { Literal, Name, Call, Attribute, Index, Slice, Tuple, List };
    Kind kind = Kind::Literal;
    std::size_t offset = 0;             // in the text
    std::vector<std::size_t> children;  // a call has one for each parameter, and a slice three
    Value literal;
    std::string name;
    const Function* function = nullptr;
  };
  std::string text;
  std::vector<Part> parts;
};

inline constexpr std::size_t most_expression_nesting = 64;
inline constexpr std::size_t most_expression_bytes = 16 * 1024;  // in one job

// Throws invalid, with a diagnostic. Only clserve's own expressions may call hidden functions.
Syntax parse(std::string text, bool is_own = false);

// Python's own words, such as None and lambda, which can name nothing.
bool is_reserved(std::string_view name);

// pi, nan and inf.
std::optional<double> constant_named(std::string_view name);

// The line and column of an offset, as a diagnostic without a message.
Diagnostic place_in(std::string_view text, std::size_t offset);
// The problem, with a diagnostic at that place of an expression's text.
Problem located(Problem problem, std::string_view text, std::size_t offset);

}  // namespace clserve
