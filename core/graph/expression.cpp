#include "graph/expression.hpp"

#include <algorithm>
#include <array>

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
      if (const auto named = scope.find(part.name); named != scope.end()) return named->second;
      return {Number(constant_named(part.name).value())};
    case Kind::Call: return call(*part.function, children, builder);
    case Kind::Attribute: return attribute(children[0], part.name, builder);
    case Kind::Index: return indexed(children[0], children[1], builder);
    case Kind::Slice: return slice_of(children);
    case Kind::Tuple:
    case Kind::List: break;
  }
  return {Value::Items{std::move(children), part.kind == Kind::List}};
}

std::optional<std::uint64_t> uint32_in(const Value* value) {
  const auto* integer = std::get_if<Integer>(value ? value->get<Number>() : nullptr);
  return integer ? integer->to_bits(DType::UInt32) : std::nullopt;
}

// With these, 64 bits hold the true result of two small integers, or wrap around to a large one.
std::optional<std::uint64_t> small_result(const Function& function, std::uint64_t x, std::uint64_t y) {
  static constexpr auto symbols =
      std::to_array<std::string_view>({"+", "-", "*", "//", "%", "==", "!=", "<", "<=", ">", ">=", "&", "|"});
  const bool divides_by_zero = y == 0 && (function.symbol == "//" || function.symbol == "%");
  if (divides_by_zero || std::ranges::find(symbols, function.symbol) == symbols.end()) return std::nullopt;
  return function.host.words(x, y).bits;
}

}  // namespace

std::optional<std::uint32_t> evaluate_small(const Syntax& syntax,
                                            const std::function<const Value*(const std::string&)>& look_up) {
  std::array<std::uint32_t, 32> values{};
  if (syntax.parts.size() > values.size()) return std::nullopt;
  for (std::size_t i = 0; i < syntax.parts.size(); ++i) {
    const Syntax::Part& part = syntax.parts[i];
    using Kind = Syntax::Part::Kind;
    std::optional<std::uint64_t> value;
    if (part.kind == Kind::Literal) value = uint32_in(&part.literal);
    if (part.kind == Kind::Name) value = uint32_in(look_up(part.name));
    if (part.kind == Kind::Call && part.children.size() == 2)
      value = small_result(*part.function, values[part.children[0]], values[part.children[1]]);
    if (!value || *value > UINT32_MAX) return std::nullopt;
    values[i] = *value;
  }
  return values[syntax.parts.size() - 1];
}

Value evaluate(const Syntax& syntax, const std::string& field, const Scope& scope, Builder builder,
               Tuples tuples) {
  std::vector<Value> values;
  values.reserve(syntax.parts.size());
  std::size_t offset = 0;
  try {
    for (const Syntax::Part& part : syntax.parts) {
      offset = part.offset;
      values.push_back(value_of(part, values, scope, builder));
      if (part.function && (part.function->reducer || part.function->special))
        builder.graph.note_origin(field, place_in(syntax.text, offset));
    }
    return tuples == Tuples::Stay || is_shape(values.back()) ? std::move(values.back())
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
