#include "functions/inputs.hpp"

#include <algorithm>

#include "custom/kernel.hpp"
#include "formats/text/number_text.hpp"
#include "formats/text/numerals.hpp"
#include "model/numbers/element.hpp"
#include "operands/operand.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// Adds the lengths that are new. Gives what is wrong, to end a sentence; or nothing if the shape fits.
std::optional<std::string> match_shape(const ShapePattern& pattern, const Shape& shape, Lengths& lengths) {
  if (pattern.size() != shape.size()) return "";
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto* name = std::get_if<std::string>(&pattern[axis]);
    const std::uint64_t wanted =
        name ? lengths.emplace(*name, shape[axis]).first->second : std::get<std::uint64_t>(pattern[axis]);
    if (wanted != shape[axis]) return name ? str::format(", where {} is {}", *name, wanted) : "";
  }
  return std::nullopt;
}

// A text file or an empty list cannot say how many dimensions it has.
Shape shape_for(const Port& input, const ArraySpec& spec) {
  Shape shape = shape_as_sent(spec);
  if (input.shape.size() != 2 || shape.size() != 1 || !std::holds_alternative<Numerals>(spec.content))
    return shape;
  const auto* width = std::get_if<std::uint64_t>(&input.shape[1]);
  if (spec.text && spec.text->is_one_row) return {1, shape[0]};
  if (width && (shape[0] == 0 || (spec.text && *width == 1))) return {shape[0], *width};
  return shape;
}

void fit_input(const Port& input, ArraySpec& spec, Lengths& lengths, Budget& budget) {
  Shape shape = shape_for(input, spec);
  if (const auto misfit = match_shape(input.shape, shape, lengths)) {
    throw invalid(spec.field,
                  str::format("'{}' must be {}{}, but it {}.", spec.field, description_of(input), *misfit,
                              shape.empty() ? "is one number" : "has the shape " + to_string(shape)));
  }
  Operand operand = bind_operand(spec, input.dtype, budget);
  spec.dtype = input.dtype;
  if (std::holds_alternative<Generator>(spec.content)) return;
  if (!operand.lasting) spec.stored.reset();  // a converted copy, which no device should keep
  operand.shape = std::move(shape);
  const Array& array = spec.content.emplace<Array>(materialize(operand, budget));
  if (!input.shape.empty()) return;
  const std::uint64_t bits = read_element(input.dtype, array.block->data(), 0);
  if (is_within_bounds(input, bits)) return;
  throw invalid(spec.field, str::format("'{}' must be {}, not {}.", spec.field, description_of(input),
                                        numeral_of(input.dtype, bits)));
}

}  // namespace

std::string numeral_of(DType dtype, std::uint64_t bits) {
  std::string text;
  append_number(text, dtype, &bits);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

bool is_at_most(DType dtype, std::uint64_t left, std::uint64_t right) {
  if (is_float(dtype)) return real_of(dtype, left) <= real_of(dtype, right);
  return (left ^ sign_bit(dtype)) <= (right ^ sign_bit(dtype));
}

bool is_within_bounds(const Port& input, std::uint64_t bits) {
  return (!input.min || is_at_most(input.dtype, *input.min, bits)) &&
         (!input.max || is_at_most(input.dtype, bits, *input.max));
}

std::string to_string(const ShapePattern& pattern) {
  std::vector<std::string> lengths;
  for (const Length& length : pattern) {
    const auto* number = std::get_if<std::uint64_t>(&length);
    const auto* name = std::get_if<std::string>(&length);
    lengths.push_back(number ? std::to_string(*number) : name ? *name : "?");
  }
  return str::format("[{}]", str::join(lengths));
}

std::string description_of(const Port& input) {
  const DType dtype = input.dtype;
  std::string text = str::format("{} {}", name_of(dtype).starts_with('i') ? "an" : "a", name_of(dtype));
  if (!input.shape.empty()) return text + " array of the shape " + to_string(input.shape);
  text += " number";
  if (input.min) text += " from " + numeral_of(dtype, *input.min);
  if (input.min.has_value() != input.max.has_value()) text += " up";
  if (input.max) text += " to " + numeral_of(dtype, *input.max);
  return text;
}

ArraySpec& argument_for(Request& request, const Port& port) {
  if (!request.kernel) return std::ranges::find(request.arrays, port.name, &NamedArray::name)->spec;
  return std::ranges::find(request.kernel->args.specs, port.name, &ArgumentSpec::name)->data.value();
}

Array number_for(const Port& input, std::uint64_t bits, Budget& budget) {
  const std::shared_ptr<Block> block = Block::create(budget, size_of(input.dtype));
  write_element(input.dtype, block->data(), 0, bits);
  return {input.dtype, {}, block};
}

Lengths lengths_of_stored(Request& request) {
  Lengths lengths;
  for (const Port& port : request.contract->stored) {
    const ArraySpec& spec = argument_for(request, port);
    const Shape shape = shape_as_sent(spec);
    const auto misfit = match_shape(port.shape, shape, lengths);
    if (!misfit) continue;
    throw invalid(
        port.field,
        str::format("'{}' is {}{}, but the stored array {} has the shape {}. Change either.", port.field,
                    to_string(port.shape), *misfit, str::quote(spec.stored.value().name), to_string(shape)));
  }
  return lengths;
}

void fit_to_contract(Request& request, Budget& budget) {
  Lengths lengths = lengths_of_stored(request);
  try {
    for (const Port& input : request.contract->inputs)
      fit_input(input, argument_for(request, input), lengths, budget);
  } catch (Problem& problem) {
    problem.public_detail = problem.detail;
    throw;
  }
  if (request.kernel) {
    request.kernel->lengths = std::move(lengths);
    return;
  }
  for (const auto& [name, length] : lengths)
    request.arrays.push_back({name, {name, lone_numeral(std::to_string(length), budget)}});
}

void prepare_for_calls(Request& definition, Budget& budget) {
  if (definition.kernel) prepare_kernel(*definition.kernel);
  for (ArraySpec* spec : arrays_in(definition)) {
    const auto* list = spec->stored ? nullptr : std::get_if<Numerals>(&spec->content);
    // Only its parameter says what a kernel's list holds.
    if (!list || list->shape.empty() || (definition.kernel && !spec->dtype)) continue;
    const DType dtype = spec->dtype.value_or(definition.dtype.value_or(natural_dtype(*spec)));
    spec->content = materialize(bind_operand(*spec, dtype, budget), budget);
  }
}

}  // namespace clserve
