#include "graph/syntax.hpp"

#include <algorithm>
#include <map>
#include <numbers>

#include "graph/advice.hpp"
#include "graph/tokens.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

using Part = Syntax::Part;
using Parts = std::vector<std::size_t>;

constexpr int comparison_level = 1;

// How tightly a binary operator binds; 0 for anything else. ** has its own rule.
int level_of(const Lexeme& lexeme) {
  static const std::map<std::string_view, int> levels{
      {"<", 1},  {"<=", 1}, {">", 1}, {">=", 1}, {"==", 1}, {"!=", 1}, {"|", 2},  {"^", 3}, {"&", 4},
      {"<<", 5}, {">>", 5}, {"+", 6}, {"-", 6},  {"*", 7},  {"/", 7},  {"//", 7}, {"%", 7}};
  const auto found = levels.find(lexeme.text);
  return lexeme.kind != Lexeme::Kind::Mark || found == levels.end() ? 0 : found->second;
}

std::optional<Value> keyword_value(std::string_view word) {
  if (word == "True" || word == "False") return Value{Number(word == "True")};
  return word == "None" ? std::optional(Value{}) : std::nullopt;
}

class Parser {
 public:
  Parser(Syntax& syntax, bool is_own) : syntax_(syntax), is_own_(is_own), lexemes_(lexemes_of(syntax.text)) {}

  void parse_all() {
    binary(comparison_level);
    if (next().kind != Lexeme::Kind::End) throw unexpected("an operator");
  }

 private:
  // Counts one level of nesting for as long as it lives.
  struct Deeper {
    explicit Deeper(Parser& parser) : depth(++parser.depth_) {
      if (depth > most_expression_nesting) {
        throw parser.error(parser.next(),
                           str::format("The expression is nested more than {} deep. Give parts of it names.",
                                       most_expression_nesting));
      }
    }
    ~Deeper() { --depth; }
    std::size_t& depth;
  };

  const Lexeme& next(std::size_t ahead = 0) const {
    return lexemes_[std::min(at_ + ahead, lexemes_.size() - 1)];
  }
  const Lexeme& take() { return lexemes_[at_++]; }
  bool skip(std::string_view mark) { return next().is(mark) && (++at_, true); }
  void expect(std::string_view mark) {
    if (!skip(mark)) throw unexpected(str::quote(mark));
  }

  Problem error(const Lexeme& at, std::string message) const {
    return located(invalid("", std::move(message)), syntax_.text, at.offset);
  }

  Problem unexpected(std::string_view wanted) const {
    if (next().kind == Lexeme::Kind::End)
      return error(next(), str::format("The expression ends where {} is needed.", wanted));
    const std::string_view advice = next().kind == Lexeme::Kind::Text ? "" : advice_on_word(next().text);
    if (!advice.empty())
      return error(next(), str::format("{} cannot stand here. {}", str::quote(next().text), advice));
    return error(next(), str::format("{} stands where {} is needed.", str::quote(next().text), wanted));
  }

  std::size_t add(Part part) {
    syntax_.parts.push_back(std::move(part));
    return syntax_.parts.size() - 1;
  }
  std::size_t literal(const Lexeme& at, Value value) {
    return add({.offset = at.offset, .literal = std::move(value)});
  }

  std::size_t operation(const Lexeme& symbol, Parts operands) {
    const Function& function = *std::ranges::find_if(functions(), [&](const Function& row) {
      return row.symbol == symbol.text && row.parameter_list().size() == operands.size();
    });
    return add({.kind = Part::Kind::Call,
                .offset = symbol.offset,
                .children = std::move(operands),
                .function = &function});
  }

  std::size_t binary(int least_level) {
    std::size_t left = unary();
    for (int level = 0; (level = level_of(next())) >= least_level;) {
      const Lexeme& symbol = take();
      left = operation(symbol, {left, binary(level + 1)});
      if (level == comparison_level && level_of(next()) == comparison_level) {
        throw error(next(),
                    "Comparisons cannot be chained, and & and | bind more tightly than they do. Put each in "
                    "parentheses: (0 < x) & (x < 1).");
      }
    }
    return left;
  }

  std::size_t unary() {
    if (next().is("-") || next().is("+") || next().is("~")) {
      const Deeper deeper(*this);
      const Lexeme& symbol = take();
      return operation(symbol, {unary()});
    }
    const std::size_t base = with_suffixes(atom());
    if (!next().is("**")) return base;
    const Deeper deeper(*this);
    const Lexeme& symbol = take();
    return operation(symbol, {base, unary()});
  }

  std::size_t with_suffixes(std::size_t part) {
    for (;;) {
      const Lexeme& mark = next();
      if (mark.is("[")) {
        if (next(1).is("]")) throw error(next(1), "The index is empty. For every element, write [:].");
        const std::size_t index = enclosed(Part::Kind::Tuple, "]", &Parser::index_item);
        part = add({.kind = Part::Kind::Index, .offset = mark.offset, .children = {part, index}});
      } else if (skip(".")) {
        if (next().kind != Lexeme::Kind::Name) throw unexpected("T, shape or size");
        const Lexeme& name = take();
        const bool is_known = name.is("T") || name.is("shape") || name.is("size") || name.is("ndim");
        if (!is_known)
          throw error(name,
                      advice_on_attribute(name.text, next().is("("), next().is("(") && !next(1).is(")")));
        part = add({.kind = Part::Kind::Attribute,
                    .offset = name.offset,
                    .children = {part},
                    .name = std::string(name.text)});
      } else {
        return part;
      }
    }
  }

  std::size_t atom() {
    const Lexeme& first = next();
    if (first.is("(")) return enclosed(Part::Kind::Tuple, ")", &Parser::item);
    if (first.is("[")) return enclosed(Part::Kind::List, "]", &Parser::item);
    if (first.kind == Lexeme::Kind::Numeral) return literal(take(), {first.number});
    if (first.kind == Lexeme::Kind::Text) return literal(take(), {std::string(first.text)});
    if (first.kind != Lexeme::Kind::Name || !advice_on_word(first.text).empty())
      throw unexpected("an array or a number");
    if (const auto value = keyword_value(first.text)) return literal(take(), *value);
    const bool from_numpy = first.is("np") && next(1).is(".") && next(2).kind == Lexeme::Kind::Name;
    if (from_numpy) at_ += 2;
    const Lexeme& name = take();
    if (next().is("(")) return call(name);
    if (!from_numpy)
      return add({.kind = Part::Kind::Name, .offset = name.offset, .name = std::string(name.text)});
    if (const auto number = constant_named(name.text)) return literal(name, {Number(*number)});
    if (name.is("newaxis")) return literal(name, {});
    throw error(name, advice_on_numpy_name(name.text));
  }

  std::size_t item() { return binary(comparison_level); }

  std::size_t index_item() {
    const Lexeme& first = next();
    if (skip("...")) return literal(first, {Value::Ellipsis{}});
    const auto bound = [&] {
      return next().is(":") || next().is(",") || next().is("]") ? literal(next(), {}) : item();
    };
    const std::size_t start = first.is(":") ? bound() : item();
    if (!skip(":")) return start;
    const std::size_t stop = bound();
    const std::size_t step = skip(":") ? bound() : literal(first, {});
    return add({.kind = Part::Kind::Slice, .offset = first.offset, .children = {start, stop, step}});
  }

  // Calls `each` for what lies between the next mark and `closing`, parted by commas. Says whether there was
  // one.
  template <class Each>
  bool for_each_enclosed(std::string_view closing, Each each) {
    const Deeper deeper(*this);
    take();
    bool has_comma = false;
    for (; !next().is(closing); has_comma = true) {
      each();
      if (!skip(",")) break;
    }
    expect(closing);
    return has_comma;
  }

  std::size_t enclosed(Part::Kind kind, std::string_view closing, std::size_t (Parser::*read)()) {
    const std::size_t offset = next().offset;
    Parts items;
    const bool has_comma = for_each_enclosed(closing, [&] { items.push_back((this->*read)()); });
    if (kind == Part::Kind::Tuple && items.size() == 1 && !has_comma) return items.front();
    return add({.kind = kind, .offset = offset, .children = std::move(items)});
  }

  std::size_t call(const Lexeme& name) {
    const Function* function = function_named(name.text);
    if (!function || (function->is_hidden() && !is_own_)) throw error(name, advice_on_function(name.text));
    const std::vector<Function::Parameter> parameters = function->parameter_list();
    const std::string signature = str::format("{}({})", function->name, function->parameters);
    std::vector<std::optional<std::size_t>> given(parameters.size());
    std::size_t position = 0;
    for_each_enclosed(")", [&] {
      const Lexeme& start = next();
      std::size_t index = position++;
      if (start.kind == Lexeme::Kind::Name && next(1).is("=")) {
        index = std::ranges::find(parameters, start.text, &Function::Parameter::name) - parameters.begin();
        if (index == parameters.size())
          throw error(start,
                      str::format("There is no parameter {} in {}.", str::quote(start.text), signature));
        at_ += 2;
        position = SIZE_MAX / 2;  // so that no positional argument may follow
      } else if (index >= parameters.size() || (function->reducer && !parameters[index].fallback.empty())) {
        throw error(start, one_too_many(*function, signature));
      }
      if (given[index])
        throw error(start, str::format("{} is given twice to {}.", parameters[index].name, signature));
      given[index] = item();
    });

    Parts arguments;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const std::string& fallback = parameters[i].fallback;
      if (!given[i] && fallback.empty())
        throw error(name, str::format("{} is missing from {}.", parameters[i].name, signature));
      arguments.push_back(given[i] ? *given[i] : literal(name, parse(fallback).parts.back().literal));
    }
    return add({.kind = Part::Kind::Call,
                .offset = name.offset,
                .children = std::move(arguments),
                .function = function});
  }

  static std::string one_too_many(const Function& function, const std::string& signature) {
    if (function.name == "min" || function.name == "max") {
      return str::format(
          "{0} reduces one array, and its other parameters go by keyword, as axis= does. For the {1} of each "
          "pair, write {0}imum(a, b).",
          function.name, function.name == "min" ? "smaller" : "larger");
    }
    return str::format("This argument has no place in {}.{}", signature,
                       function.reducer ? " After the array, parameters go by keyword, as axis= does." : "");
  }

  Syntax& syntax_;
  const bool is_own_;
  const std::vector<Lexeme> lexemes_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

Syntax parse(std::string text, bool is_own) {
  Syntax syntax{std::move(text)};
  Parser(syntax, is_own).parse_all();
  return syntax;
}

bool is_reserved(std::string_view name) { return keyword_value(name) || !advice_on_word(name).empty(); }

std::optional<double> constant_named(std::string_view name) {
  if (name == "pi") return std::numbers::pi;
  if (name == "nan") return NAN;
  return name == "inf" ? std::optional<double>(INFINITY) : std::nullopt;
}

Diagnostic place_in(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  return {static_cast<std::uint32_t>(std::ranges::count(before, '\n') + 1),
          static_cast<std::uint32_t>(
              std::ranges::count_if(before.substr(before.rfind('\n') + 1), starts_character) + 1),
          "error"};
}

Problem located(Problem problem, std::string_view text, std::size_t offset) {
  return at_place(std::move(problem), place_in(text, offset));
}

}  // namespace clserve
