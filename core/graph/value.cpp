#include "graph/value.hpp"

#include <algorithm>

#include "formats/elements.hpp"
#include "model/numbers/element.hpp"
#include "system/overloaded.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

void gather_numbers(const Value& value, const Shape& shape, std::size_t depth, std::vector<Number>& numbers) {
  const auto* list = value.get<Value::Items>();
  if (depth == shape.size() && value.get<Number>()) return numbers.push_back(*value.get<Number>());
  if (depth == shape.size() || !list || list->items.size() != shape[depth]) {
    throw invalid(
        "",
        "A list may hold only numbers, or lists of them that are all equally long. Arrays cannot be joined.");
  }
  for (const Value& item : list->items) gather_numbers(item, shape, depth + 1, numbers);
}

Tensor array_of(const Value& list, Builder builder) {
  Shape shape;
  for (const auto* level = list.get<Value::Items>(); level;
       level = level->items.empty() ? nullptr : level->items[0].get<Value::Items>()) {
    shape.push_back(level->items.size());
  }
  check_shape(shape, "the list");
  std::vector<Number> numbers;
  gather_numbers(list, shape, 0, numbers);
  Type type = numbers.empty() ? Type{DType::Float64} : condition_type;
  for (const Number& number : numbers) type = promoted(type, type_of(number));
  const auto block = Block::create(builder.budget, bytes_of(type.dtype, shape));
  for (std::size_t i = 0; i < numbers.size(); ++i)
    write_element(type.dtype, block->data(), i, bits_of(numbers[i], type.dtype));
  return builder.graph.given({"", type.dtype, shape, block}, type.condition);
}

}  // namespace

Value as_operand(const Value& value, Builder builder) {
  if (value.get<Number>() || value.get<Tensor>()) return value;
  if (value.get<Value::Items>()) return {array_of(value, builder)};
  throw invalid("", str::format("An array or a number is needed here, not {}.", kind_of(value)));
}

Tensor as_tensor(const Value& value, Builder builder) {
  const Value operand = as_operand(value, builder);
  const Number* number = operand.get<Number>();
  return number ? as_tensor(operand, type_of(*number), builder) : *operand.get<Tensor>();
}

Tensor as_tensor(const Value& value, Type type, Builder builder) {
  const Number* number = value.get<Number>();
  return number ? builder.graph.constant(type, bits_of(*number, type.dtype))
                : builder.graph.cast(as_tensor(value, builder), type);
}

Number element_value(const Array& array, std::uint64_t index) {
  const std::uint64_t bits = read_element(array.dtype, array.block->data(), index);
  if (is_float(array.dtype)) return real_of(array.dtype, bits);
  return is_signed(array.dtype) ? Integer(static_cast<std::int64_t>(sign_extended(array.dtype, bits)))
                                : Integer(bits);
}

std::int64_t as_whole(const Value& value) {
  if (value.whole) return as_whole({Number(*value.whole)});
  const Number* number = value.get<Number>();
  if (value.get<Tensor>()) {
    throw invalid("",
                  "An index or a length must be a number, and cannot depend on an array's values. To get "
                  "x[argmax(y)], run argmax(y) first.");
  }
  if (!number || std::holds_alternative<bool>(*number))
    throw invalid("", str::format("A whole number is needed here, not {}.", kind_of(value)));
  const double* real = std::get_if<double>(number);
  if (real && (!std::isfinite(*real) || *real != std::floor(*real))) {
    throw invalid(
        "", str::format("A whole number is needed here, not {}. Divide with //, or round with ceil.", *real));
  }
  const Integer whole = std::clamp<Integer>(real ? Integer::floor_of(*real) : std::get<Integer>(*number),
                                            -INT64_MAX, INT64_MAX);
  return static_cast<std::int64_t>(whole.to_bits(DType::Int64).value());
}

bool as_truth(const Value& value, std::string_view name) {
  if (const bool* truth = std::get_if<bool>(value.get<Number>())) return *truth;
  throw invalid(name, str::format("{} must be True or False, not {}.", name, kind_of(value)));
}

std::string_view kind_of(const Value& value) {
  return std::visit(Overloaded{
                        [](const Value::None&) { return "None"; },
                        [](const Number& number) {
                          return std::holds_alternative<bool>(number) ? "True or False" : "a number";
                        },
                        [](const Tensor&) { return "an array"; },
                        [](const Value::Ellipsis&) { return "..."; },
                        [](const Value::Slice&) { return "a slice"; },
                        [](const std::string&) { return "a text"; },
                        [](const Value::Items& items) { return items.is_list ? "a list" : "a tuple"; },
                    },
                    value.content);
}

}  // namespace clserve
