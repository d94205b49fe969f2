#include "graph/call.hpp"

#include <algorithm>
#include <bit>
#include <compare>

#include "graph/expression.hpp"
#include "graph/reduction.hpp"
#include "model/numbers/float_format.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

using Values = std::vector<Value>;
using Arguments = std::span<const Value>;

bool is_number(const Value& value) { return value.get<Number>() != nullptr; }

template <class T>
const T* number_as(const Value& value) {
  return std::get_if<T>(value.get<Number>());
}

Value call_named(std::string_view name, const Values& arguments, Builder builder) {
  return call(*function_named(name), arguments, builder);
}

std::string_view spelling(const Function& function) {
  return function.symbol.empty() ? function.name : function.symbol;
}

// `of` gives the type that an array counts as.
template <class Of>
Type common_type(Arguments arguments, const Graph& graph, Of of) {
  Type type = condition_type;
  for (const Value& argument : arguments) {
    if (const Tensor* array = argument.get<Tensor>()) type = promoted(type, of(graph.type(*array)));
  }
  for (const Value& argument : arguments) {
    if (is_number(argument)) type = promoted(type, *argument.get<Number>());
  }
  return type;
}

Type common_type(Arguments arguments, const Graph& graph) {
  return common_type(arguments, graph, std::identity());
}

Type real_type(const Function& function, Arguments arguments, const Graph& graph) {
  const Type common = common_type(arguments, graph);
  if (is_float(common.dtype)) return common;
  if (std::ranges::all_of(arguments, is_number)) return {DType::Float64};
  const Type real = common_type(arguments, graph, [](Type type) { return Type{float_for(type.dtype)}; });
  if (real.dtype != DType::Float16) return real;
  throw invalid("",
                str::format("NumPy computes {} of {} in float16, with three digits. Cast first, as in {}.",
                            function.name, name_of(common), function.written_in_float32()));
}

// The type that the function is computed in.
Type working_type(const Function& function, Arguments arguments, const Graph& graph) {
  const Type type = common_type(arguments, graph);
  const auto refusal = [&](std::string_view advice) {
    return invalid("", str::format("{} does not take {}. {}", spelling(function), name_of(type), advice));
  };
  const Typing typing = function.typing;
  if (typing == Typing::Real) return real_type(function, arguments, graph);
  if (typing == Typing::Quotient) return is_float(type.dtype) ? type : Type{DType::Float64};
  if (typing == Typing::Logical && !type.condition) {
    const std::string ones = is_signed(type.dtype) ? "-1" : std::to_string(all_bits(type.dtype));
    throw refusal("It is for conditions: write x == 0." +
                  (is_float(type.dtype) ? "" : str::format(" To flip the bits, write x ^ {}.", ones)));
  }
  if ((typing == Typing::Bitwise || typing == Typing::Shift) && is_float(type.dtype)) {
    throw refusal(function.symbol == "^" ? "For a power, write **."
                                         : "It is for conditions and integers of one sign. Comparisons need "
                                           "parentheses, as in (a > 0) & (b < 1).");
  }
  if (!type.condition || typing == Typing::Test || typing == Typing::Bitwise || typing == Typing::Logical)
    return type;
  if (std::ranges::all_of(arguments, is_number)) return {DType::Int64};
  if (typing == Typing::Arithmetic)
    throw refusal("Cast it first, as in int32(x > 0); or use ~ for 'not' and ^ for 'differs'.");
  return typing == Typing::Common ? type : Type{DType::Int8};
}

const Recipe& recipe_for(const Function& function, Type type) {
  if (is_float(type.dtype)) return function.floats;
  return type.condition && function.conditions ? function.conditions : function.integers;
}

Value composed(const Function& function, const Recipe& recipe, const Values& arguments, Builder builder) {
  Scope scope;
  for (const Function::Parameter& parameter : function.parameter_list())
    scope.emplace(parameter.name, arguments[scope.size()]);
  return evaluate_built_in(recipe.text, scope, builder);
}

// Python compares an integer with a float exactly. These two doubles are in the same order.
std::pair<double, double> in_same_order(const Number& x, const Number& y) {
  const double* real = std::get_if<double>(&y);
  if (std::holds_alternative<double>(x)) {
    if (real) return {std::get<double>(x), *real};
    const auto [second, first] = in_same_order(y, x);
    return {first, second};
  }
  if (!std::isfinite(*real)) return {0, *real};
  const Integer below = Integer::floor_of(*real);
  if (integer_of(x) == below) return {std::floor(*real), *real};
  return {integer_of(x) < below ? -1 : 1, 0};
}

Value call_on_numbers(const Function& function, Type type, Arguments arguments, Builder builder) {
  const Number& x = *arguments.front().get<Number>();
  const Number& y = *arguments.back().get<Number>();
  const bool is_division = function.symbol == "/" || function.symbol == "//" || function.symbol == "%";
  const auto side_of_zero = [](const Number& number) {
    const double* real = std::get_if<double>(&number);
    return real ? *real <=> 0.0 : std::partial_ordering(integer_of(number) <=> 0);
  };
  if (is_division ? std::is_eq(side_of_zero(y))
                  : function.symbol == "**" && std::is_eq(side_of_zero(x)) && std::is_lt(side_of_zero(y)))
    throw invalid("", "This divides a number by 0.");

  if (const Recipe& recipe = recipe_for(function, type); recipe.form == Recipe::Form::Expression) {
    Values converted(arguments.begin(), arguments.end());
    for (Value& argument : converted) {
      const Number number = *argument.get<Number>();
      if (!type.condition) argument = {is_float(type.dtype) ? Number(double_of(number)) : integer_of(number)};
    }
    return composed(function, recipe, converted, builder);
  }
  const bool tests = function.typing == Typing::Test;
  if (!is_float(type.dtype)) {
    const Integer result = bounded(function.host.integers(integer_of(x), integer_of(y)));
    return {tests || type.condition ? Number(result != 0) : result};
  }
  if (tests) return {Number(std::apply(function.host.reals, in_same_order(x, y)) != 0)};
  if (is_division && !std::holds_alternative<double>(x) && !std::holds_alternative<double>(y))
    return {
        Number(std::bit_cast<double>(integer_of(x).to_float(FloatFormat(DType::Float64), 0, integer_of(y))))};
  return {Number(function.host.reals(double_of(x), double_of(y)))};
}

// Integers compare by their true values, even where no dtype holds both.
std::optional<Value> compare_unlike_integers(const Function& function, Type type, Values arguments,
                                             Builder builder) {
  Graph& graph = builder.graph;
  const auto outcome_with = [&](std::size_t side, const Integer& value) {
    const Integer holds = side == 0 ? function.host.integers(value, 0) : function.host.integers(0, value);
    return graph.constant(condition_type, holds != 0);
  };
  const auto is_of = [&](std::size_t side, auto kind) {
    return arguments[side].get<Tensor>() && kind(graph.type(*arguments[side].get<Tensor>()).dtype);
  };
  for (const std::size_t side : {0, 1}) {
    const Integer* whole = number_as<Integer>(arguments[side]);
    if (whole && !is_float(type.dtype) && !whole->to_bits(type.dtype))
      return Value{
          graph.view(outcome_with(side, *whole), broadcast({}, arguments[1 - side].get<Tensor>()->shape))};
    if (is_float(type.dtype) && is_of(side, is_signed) && is_of(1 - side, is_unsigned)) {
      const Value negative = call_named("less", {arguments[side], integer_value(0)}, builder);
      arguments[side] = cast(arguments[side], DType::UInt64, builder);
      return where(Values{negative, {outcome_with(side, -1)}, call(function, arguments, builder)}, builder);
    }
  }
  return std::nullopt;
}

Value call_elementwise(const Function& function, Values arguments, Builder builder) {
  Graph& graph = builder.graph;
  const Type type = working_type(function, arguments, graph);
  const bool tests = function.typing == Typing::Test;
  if (tests && arguments.size() == 2) {
    if (auto compared = compare_unlike_integers(function, type, arguments, builder)) return *compared;
  }

  const Type computed = type.dtype == DType::Float16 ? Type{DType::Float32} : type;
  std::vector<Tensor> inputs;
  for (Value& argument : arguments)
    argument = {inputs.emplace_back(graph.cast(as_tensor(argument, type, builder), computed))};
  const Recipe& recipe = recipe_for(function, type);
  const Tensor result = recipe.form == Recipe::Form::Expression
                            ? as_tensor(composed(function, recipe, arguments, builder), builder)
                            : graph.apply(function, tests ? condition_type : computed, inputs);
  return {tests ? result : graph.cast(result, type)};
}

Values operands_of(Arguments arguments, Builder builder) {
  Values operands;
  for (const Value& argument : arguments) operands.push_back(as_operand(argument, builder));
  return operands;
}

}  // namespace

Value call(const Function& function, Arguments arguments, Builder builder) {
  if (function.reducer) return reduce(function, arguments, builder);
  if (function.special) {
    if (Value special = function.special(arguments, builder); !special.get<Value::None>()) return special;
  }
  if (std::ranges::all_of(arguments, is_number))
    return call_on_numbers(function, working_type(function, arguments, builder.graph), arguments, builder);
  return call_elementwise(function, operands_of(arguments, builder), builder);
}

Value where(Arguments arguments, Builder builder) {
  Value condition = as_operand(arguments[0], builder);
  const Values choices = operands_of(arguments.subspan(1), builder);
  if (common_type({&condition, 1}, builder.graph) != condition_type)
    condition = call_named("not_equal", {condition, integer_value(0)}, builder);
  const Type type = common_type(choices, builder.graph);
  if (is_number(condition) && std::ranges::all_of(choices, is_number)) {
    const Number chosen = *choices[*number_as<bool>(condition) ? 0 : 1].get<Number>();
    return {is_float(type.dtype) ? double_of(chosen) : type.condition ? chosen : integer_of(chosen)};
  }
  const Tensor chooser = as_tensor(condition, builder);
  const Tensor yes = as_tensor(choices[0], type, builder);
  return {builder.graph.select(chooser, yes, as_tensor(choices[1], type, builder))};
}

// As in NumPy, an integer bound beyond the dtype's range is ignored, and not refused.
Value clip(Arguments arguments, Builder builder) {
  const Value array = as_operand(arguments[0], builder);
  const auto [dtype, is_condition] = common_type({&array, 1}, builder.graph);
  const bool has_integers = !is_number(array) && !is_float(dtype) && !is_condition;
  Values bounds;
  std::vector<const char*> steps;
  for (const bool lower : {true, false}) {
    const Value& bound = arguments[lower ? 1 : 2];
    const Integer* whole = number_as<Integer>(bound);
    const Integer past = whole ? *whole + (lower ? -1 : 1) : 0;
    if (bound.get<Value::None>() || (has_integers && !past.to_bits(dtype) && past.negative() == lower))
      continue;
    bounds.push_back(as_operand(bound, builder));
    steps.push_back(lower ? "maximum" : "minimum");
  }
  bounds.push_back(array);
  Value clipped = is_number(array) && std::ranges::all_of(bounds, is_number)
                      ? array
                      : Value{as_tensor(array, common_type(bounds, builder.graph), builder)};
  for (std::size_t i = 0; i < steps.size(); ++i)
    clipped = call_named(steps[i], {clipped, bounds[i]}, builder);
  return clipped;
}

Value exact_power(Arguments arguments, Builder builder) {
  Graph& graph = builder.graph;
  const Values operands = operands_of(arguments, builder);
  const Value& exponent = operands[1];
  const Type type = common_type(operands, graph);
  const Integer* whole = number_as<Integer>(exponent);
  if (std::ranges::all_of(operands, is_number)) {
    return whole && whole->negative()
               ? call_named("power", {operands[0], {Number(whole->to_double())}}, builder)
               : Value{};
  }
  const Problem negative = invalid("",
                                   "An integer cannot be raised to a negative integer. Make one of them a "
                                   "float, as in x**-1.0 or float32(x)**n.");
  if (!is_number(exponent)) {
    const Tensor& exponents = *exponent.get<Tensor>();
    if (!is_float(type.dtype) && is_signed(graph.type(exponents).dtype) &&
        count_of(common_shape(exponents.shape, as_tensor(operands[0], builder).shape)) > 0) {
      const Value least = evaluate_built_in("min(x)", {{"x", exponent}}, builder);
      graph.require(as_tensor(call_named("greater_equal", {least, integer_value(0)}, builder), builder),
                    negative);
    }
    return {};
  }
  if (!is_float(type.dtype) && whole && whole->negative()) throw Problem(negative);
  const double power = double_of(*exponent.get<Number>());
  if (power == 2 && whole) return call_named("square", {operands[0]}, builder);
  if (power != 2 && power != 0.5 && power != -1) return {};
  const Value base{as_tensor(operands[0], type, builder)};
  return power == -1 ? call_named("divide", {integer_value(1), base}, builder)
                     : call_named(power == 2 ? "square" : "sqrt", {base}, builder);
}

Value cast(const Value& x, DType to, Builder builder) {
  const Integer* whole = number_as<Integer>(x);
  if (whole && !is_float(to) && !whole->to_bits(to))
    throw invalid("", str::format("The number {} does not fit {}.", whole->to_string(), name_of(to)));
  if (!is_number(x) || (number_as<double>(x) && !is_float(to)))
    return {builder.graph.cast(as_tensor(x, builder), {to})};
  return {as_tensor(x, {to}, builder)};
}

}  // namespace clserve
