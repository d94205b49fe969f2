#include "custom/compiling/variables.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "custom/compiling/source.hpp"

namespace clserve::user_kernel {
namespace {

using Tokens = std::span<const std::string>;

bool has_token(Tokens tokens, std::string_view token) { return std::ranges::count(tokens, token) > 0; }

class VariableSearch {
 public:
  bool finds_one(std::string_view source) {
    std::vector<std::string> code;
    std::vector<std::string> directive;
    bool found = false;
    for_each_token(source, [&](const SourceToken& token) {
      if (token.text == "\n") {
        found |= in_directive(std::exchange(directive, {}));
      } else {
        (token.is_directive || !directive.empty() ? directive : code).push_back(token.text);
      }
    });
    return found || in_directive(directive) || in_code(code);
  }

 private:
  // A macro may stand for a declaration, or for one of its words.
  bool in_directive(Tokens directive) {
    if (directive.size() < 3 || directive[0] != "define") return false;
    const Tokens body = directive.subspan(2);
    if (is_constant(body)) constant_words_.insert(directive[1]);
    if (has_token(body, "static")) static_words_.insert(directive[1]);
    const auto first_mark = std::ranges::find_if(
        body, [](const std::string& token) { return token == "*" || token == "=" || token == ";"; });
    const Tokens declared(body.begin(), first_mark);
    return first_mark != body.end() && *first_mark != "*" && !is_constant(declared) &&
           (has_token(declared, "global") || has_token(declared, "__global") ||
            has_token(declared, "static"));
  }

  bool in_code(Tokens code) const {
    auto start = code.begin();  // of the statement
    int depth = 0;              // in braces
    bool in_function = false;
    for (auto next = code.begin(); next != code.end(); ++next) {
      const Tokens statement(start, next);
      if (*next == "{" && depth++ == 0) in_function = is_function(statement);
      const bool closes_function = *next == "}" && --depth == 0 && std::exchange(in_function, false);
      const bool ends = *next == ";" && (depth == 0 || in_function);
      if (ends && (in_function ? is_static(statement) : is_variable(statement))) return true;
      if (ends || closes_function) start = next + 1;
      if (*next == "{" && in_function && depth == 1) start = next + 1;
    }
    return false;
  }

  static bool is_function(Tokens head) {
    return !head.empty() && head.back() == ")" && !has_token(head, "=") && !has_token(head, "typedef") &&
           !(head.size() > 1 && head[1] == "__attribute__" && (head[0] == "struct" || head[0] == "union"));
  }

  bool is_variable(Tokens statement) const {
    if (statement.size() < 2 || statement[0] == "typedef" || is_constant(statement)) return false;
    const bool is_tag = statement.size() == 2 && (statement[0] == "struct" || statement[0] == "union");
    return has_token(statement, "=") ? statement[0] != "enum" || statement.back() != "}"
                                     : statement.back() != ")" && statement.back() != "}" && !is_tag;
  }

  bool is_static(Tokens statement) const {
    const auto word = std::ranges::find_if(
        statement, [&](const std::string& token) { return static_words_.contains(token); });
    return word != statement.end() && !is_constant({word, statement.end()});
  }

  // Judged by the words after the declaration's last star.
  bool is_constant(Tokens declaration) const {
    bool constant = false;
    for (const std::string& token : declaration) {
      if (token == "=" || token == "[") break;
      constant = constant_words_.contains(token) || (constant && token != "*");
    }
    return constant;
  }

  std::set<std::string> constant_words_{"const", "constant", "__constant", "sampler_t"};
  std::set<std::string> static_words_{"static"};
};

}  // namespace

bool may_keep_variables(std::string_view source, std::string_view options) {
  const std::size_t standard = options.rfind("-cl-std=");
  if (standard == options.npos || options.substr(standard).starts_with("-cl-std=CL1")) return false;
  return VariableSearch().finds_one(source);
}

}  // namespace clserve::user_kernel
