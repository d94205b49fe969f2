#include "graph/expression.hpp"

#include <algorithm>

#include "formats/elements.hpp"
#include "graph/call.hpp"
#include "graph/indexing.hpp"

namespace clserve {
namespace {

Value slice_of(const std::vector<Value>& bounds) {
  const auto bound = [](const Value& value) {
    return value.get<Value::None>() ? std::nullopt : std::optional(as_whole(value));
  };
  return {Value::Slice{bound(bounds[0]), bound(bounds[1]), bound(bounds[2])}};
}

// A named expression such as `s = x.shape` stays a tuple, so that reshape can take it.
bool is_shape(const Value& value) {
  const auto* tuple = value.get<Value::Items>();
  return tuple && !tuple->is_list && tuple->items.size() <= most_dimensions &&
         std::ranges::all_of(tuple->items, &Value::get<Number>);
}

// Each value is used once, so it is moved out of `earlier`.
Value value_of(const Syntax::Part& part, std::vector<Value>& earlier, const Scope& scope, Builder builder) {
  std::vector<Value> children;
  children.reserve(part.children.size());
  for (const std::size_t child : part.children) children.push_back(std::move(earlier[child]));
  using Kind = Syntax::Part::Kind;
  switch (part.kind) {
    case Kind::Literal: return part.literal;
    case Kind::Name:
      return scope.contains(part.name) ? scope.at(part.name)
                                       : Value{Number(constant_named(part.name).value())};
    case Kind::Call: return call(*part.function, children, builder);
    case Kind::Attribute: return attribute(children[0], part.name, builder);
    case Kind::Index: return indexed(children[0], children[1], builder);
    case Kind::Slice: return slice_of(children);
    case Kind::Tuple:
    case Kind::List: break;
  }
  return {Value::Items{std::move(children), part.kind == Kind::List}};
}

}  // namespace

Value evaluate(const Syntax& syntax, const std::string& field, const Scope& scope, Builder builder,
               Tuples tuples) {
  std::vector<Value> values;
  std::size_t offset = 0;
  try {
    for (const Syntax::Part& part : syntax.parts) {
      offset = part.offset;
      values.push_back(value_of(part, values, scope, builder));
      if (part.function && (part.function->reducer || part.function->special))
        builder.graph.note_origin(field, place_in(syntax.text, offset));
    }
    return tuples == Tuples::Stay || is_shape(values.back()) ? values.back()
                                                             : as_operand(values.back(), builder);
  } catch (Problem& problem) {
    if (problem.code != Code::Invalid) throw;
    problem.field = field;
    throw located(problem, syntax.text, offset);
  }
}

Value evaluate_built_in(std::string_view text, const Scope& scope, Builder builder) {
  std::vector<Value> values;
  const Syntax syntax = parse(std::string(text), true);
  for (const Syntax::Part& part : syntax.parts) values.push_back(value_of(part, values, scope, builder));
  return values.back();
}

}  // namespace clserve
