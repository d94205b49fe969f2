#include "server/decode/eval.hpp"

#include <algorithm>
#include <set>

#include "graph/syntax.hpp"
#include "graph/tokens.hpp"
#include "server/decode/arrays.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

constexpr std::size_t most_arrays = 32;

void check_name(const Field& field) {
  if (is_identifier(field.key())) {
    if (!is_reserved(field.key())) return;
    throw field.refusal(
        str::format("'{0}' is a word of Python's, so it cannot be a name. Write {0}_.", field.key()));
  }
  throw field.refusal(str::format(
      "{} cannot be a name in an expression. Use letters, digits and '_', and do not start with a digit.",
      str::quote(field.key())));
}

std::vector<Expression> read_expressions(Field& field) {
  std::vector<Expression> expressions;
  if (!field.holds_object()) expressions.push_back({"", field.name(), field.string()});
  for (Field& member : field.members()) {
    check_name(member);
    expressions.push_back({member.key(), member.name(), member.string()});
  }
  if (std::ranges::none_of(expressions, &Expression::is_output))
    throw field.refusal("'expr' has no output. Give it an expression whose name does not start with '_'.");
  std::size_t bytes = 0;
  for (const Expression& expression : expressions) bytes += expression.text.size();
  if (bytes <= most_expression_bytes) return expressions;
  throw field.refusal(
      str::format("The expressions have {} bytes, but a job may have at most {}. Put lists of numbers in "
                  "'args', or split the job.",
                  bytes, most_expression_bytes));
}

void read_stores(Field& field, std::vector<Expression>& expressions) {
  std::vector<std::string> outputs;
  for (const Expression& expression : expressions) {
    if (expression.is_output()) outputs.push_back(expression.name.empty() ? "result" : expression.name);
  }
  const auto store = [&](const std::string& output, Field& name) {
    const std::string stored = read_array_name(name);
    if (std::ranges::count(expressions, stored, &Expression::store) > 0)
      throw name.refusal(
          "Two outputs have the same name in 'store', so one of them would be lost. Give each its own.");
    (expressions.size() == 1 ? expressions.front()
                             : *std::ranges::find(expressions, output, &Expression::name))
        .store = stored;
  };
  if (!field.holds_object()) {
    if (outputs.size() == 1) return store(outputs.front(), field);
    throw field.refusal(
        str::format(R"(The job has {} outputs, so 'store' must say which to keep: {{"{}": "NAME"}}.)",
                    outputs.size(), outputs.front()));
  }
  for (Field& member : field.members()) {
    if (std::ranges::count(outputs, member.key()) == 0) {
      throw member.refusal(
          str::format("There is no output {} to store.{} The outputs are {}.", str::quote(member.key()),
                      str::suggestion(str::nearest(member.key(), outputs)), str::join(outputs)));
    }
    store(member.key(), member);
  }
}

void read_named_arrays(Field& args, Request& request) {
  for (Field& field : args.object(R"({"x": [1, 2, 3], "k": 2})").members()) {
    check_name(field);
    if (std::ranges::count(request.expressions, field.key(), &Expression::name) > 0)
      throw field.refusal(str::format("{} names both an argument and an expression. Rename one of them.",
                                      str::quote(field.key())));
    request.arrays.push_back({field.key(), read_array(field)});
  }
}

void add_stored_arrays(Request& request) {
  std::set<std::string> known;
  for (const Expression& expression : request.expressions) known.insert(expression.name);
  for (const NamedArray& array : request.arrays) known.insert(array.name);
  std::set<std::string> used;
  for (const Expression& expression : request.expressions) {
    for (const Syntax::Part& part : expression.syntax->parts) {
      if (part.kind != Syntax::Part::Kind::Name || !used.insert(part.name).second ||
          known.contains(part.name) || constant_named(part.name))
        continue;
      request.arrays.push_back(
          {part.name,
           {.field = part.name,
            .stored = StoredName{part.name, expression.field, place_in(expression.text, part.offset)}}});
    }
  }
  for (NamedArray& array : request.arrays) {
    if (!used.contains(array.name))
      array.spec.warnings.push_back(str::format("No expression uses {}.", str::quote(array.spec.field)));
  }
}

void check_array_count(const Request& request) {
  std::vector<const ArraySpec*> arrays;
  for (const NamedArray& array : request.arrays) {
    const auto* numerals = std::get_if<Numerals>(&array.spec.content);
    if (array.spec.stored || !numerals || !numerals->shape.empty()) arrays.push_back(&array.spec);
  }
  if (arrays.size() <= most_arrays) return;
  const ArraySpec& extra = *arrays[most_arrays];
  const std::optional<Diagnostic> place = extra.stored ? extra.stored->place : std::nullopt;
  const Problem problem = invalid(
      place ? extra.stored->field : extra.field,
      str::format("The job uses {} arrays, but may use at most {}. Split it, and store what lies between.",
                  arrays.size(), most_arrays));
  throw place ? at_place(problem, *place) : problem;
}

}  // namespace

std::shared_ptr<const Syntax> parse_field(const std::string& field, const std::string& text) {
  try {
    return std::make_shared<const Syntax>(parse(text));
  } catch (Problem& problem) {
    problem.field = field;
    throw;
  }
}

void read_eval(Field& job, Request& request) {
  request.expressions =
      read_expressions(job.require("expr", "It is a NumPy expression, such as mean((a - b)**2)."));
  if (Field* store = job.find("store")) read_stores(*store, request.expressions);
  if (Field* args = job.find("args")) read_named_arrays(*args, request);
  for (Expression& expression : request.expressions) {
    expression.syntax = parse_field(expression.field, expression.text);
    job.context().count_kept(expression.syntax->parts.size() * sizeof(Syntax::Part));
  }
  add_stored_arrays(request);
  check_array_count(request);
}

}  // namespace clserve::decode
