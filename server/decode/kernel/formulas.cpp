#include "server/decode/kernel/formulas.hpp"

#include <algorithm>

#include "formats/text/numerals.hpp"
#include "graph/syntax.hpp"
#include "server/decode/fields/json.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

// Empty if it does not parse. That is reported later, when the formula is evaluated.
std::vector<Syntax::Part> parts_of(std::string_view text) {
  try {
    return parse(std::string(text)).parts;
  } catch (const Problem&) {
    return {};
  }
}

// A list such as [1, NaN] is faulty JSON, and is told so.
bool is_list_of_formulas(std::string_view text) {
  if (text.size() > FormulaReader::longest_formula || !text.starts_with('[') || is_json(text)) return false;
  return std::ranges::any_of(parts_of(text), [](const Syntax::Part& part) {
    const bool is_name =
        part.kind == Syntax::Part::Kind::Name && !to_double(part.name) && part.name != "null";
    return is_name || (part.kind == Syntax::Part::Kind::Call && part.children.size() > 1);
  });
}

bool holds_formula(Field& field) {
  if (field.get<std::string>()) return true;
  return field.becomes_list() && std::ranges::any_of(field.members(), &Field::get<std::string>);
}

Problem no_sizes(const Field& field) {
  return field.refusal(str::format("'{}' is empty. Give one to three sizes.", field.name()));
}

}  // namespace

Field& parsed_with_formulas(Field& field) { return field.parsed(is_list_of_formulas); }

Extent read_extent(Field& field) {
  Extent extent = field.wholes(1, 3);
  if (extent.empty()) throw no_sizes(field);
  return extent;
}

Formula FormulaReader::formula(Field& field) {
  if (parsed_with_formulas(field).get<bool>()) return {field.name(), field.boolean() ? "1" : "0"};
  if (field.get<Field::Number>()) return {field.name(), field.numeral()};
  if (!field.get<std::string>()) throw field.must_be("a number or a formula");
  std::string text = field.nonempty_string();
  if (text.size() <= longest_formula) return note_names(field, std::move(text));
  throw field.refusal(str::format("'{}' has {} bytes, but a formula may have at most {}. Shorten it.",
                                  field.name(), text.size(), longest_formula));
}

Formula FormulaReader::expression(Field& field) {
  std::string text = field.nonempty_string();
  if ((expression_bytes_ += text.size()) <= most_expression_bytes) return note_names(field, std::move(text));
  throw field.refusal(str::format("A job's expressions may have at most {} bytes together. Shorten them.",
                                  most_expression_bytes));
}

std::string FormulaReader::name(Field& field) { return *names_.insert(field.nonempty_string()).first; }

Formula FormulaReader::note_names(const Field& field, std::string text) {
  Syntax syntax{text, parts_of(text)};
  for (const Syntax::Part& part : syntax.parts) {
    if (part.kind == Syntax::Part::Kind::Name) names_.insert(part.name);
  }
  if (syntax.parts.empty() || field.context().of != BodyOf::Definition)
    return {field.name(), std::move(text)};
  field.context().count_kept(syntax.parts.size() * sizeof(Syntax::Part));
  return {field.name(), std::move(text), std::make_shared<const Syntax>(std::move(syntax))};
}

Sizes FormulaReader::sizes(Field& field, std::uint64_t least, std::size_t most_items) {
  Sizes sizes{field.name()};
  if (!holds_formula(parsed_with_formulas(field))) {
    sizes.known = field.wholes(least, most_items);
  } else if (field.get<Field::List>()) {
    for (Field& item : field.members()) sizes.formulas.push_back(formula(item));
  } else {
    sizes.formulas = {formula(field)};
  }
  return sizes;
}

Sizes FormulaReader::extent(Field& field, std::uint64_t least) {
  Sizes extent = sizes(field, least, 3);
  if (extent.known.empty() && extent.formulas.empty()) throw no_sizes(field);
  return extent;
}

}  // namespace clserve::decode
