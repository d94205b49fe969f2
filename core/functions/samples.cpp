#include "functions/samples.hpp"

#include <algorithm>

#include "graph/syntax.hpp"
#include "model/numbers/element.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t most_sample_bytes = 16 << 20;
constexpr std::uint64_t ordinary_length = 64;
constexpr std::uint64_t long_length = 1 << 20;
// An integer may count a loop's rounds, each of which is checked.
constexpr std::uint64_t largest_sample_number = 5000;
constexpr std::size_t most_literals = 6;

Shape shape_in(const ShapePattern& pattern, const Lengths& lengths) {
  Shape shape;
  for (const Length& length : pattern) {
    const auto* name = std::get_if<std::string>(&length);
    shape.push_back(name ? lengths.at(*name) : std::get<std::uint64_t>(length));
  }
  return shape;
}

std::uint64_t bits_near(const Port& input, std::uint64_t value) {
  const DType dtype = input.dtype;
  value = std::min(value, size_of(dtype) == 1 ? INT8_MAX : largest_sample_number);
  const std::uint64_t bits = is_float(dtype) ? bits_of(dtype, static_cast<double>(value)) : value;
  if (input.min && is_at_most(dtype, bits, *input.min)) return *input.min;
  return input.max && is_at_most(dtype, *input.max, bits) ? *input.max : bits;
}

// The lengths are `first`, `first + step`, and so on.
SampleCall sample_from(const Contract& contract, Lengths lengths, std::uint64_t first, std::int64_t step) {
  SampleCall sample{std::move(lengths)};
  auto next = static_cast<std::int64_t>(first);
  for (const std::vector<Port>* ports : {&contract.inputs, &contract.stored}) {
    for (const Port& port : *ports) {
      for (const Length& length : port.shape) {
        const auto* name = std::get_if<std::string>(&length);
        if (name && sample.lengths.emplace(*name, std::max<std::int64_t>(next, 1)).second) next += step;
      }
    }
  }
  for (const Port& input : contract.inputs) {
    if (input.shape.empty())
      sample.numbers[input.name] =
          input.by_default.value_or(bits_near(input, is_float(input.dtype) ? 1 : first / 2));
  }
  return sample;
}

// The lengths at which an expression may begin to work, or to give another shape. The conditions' come first.
std::vector<std::uint64_t> literals_in(const Request& definition) {
  std::vector<std::uint64_t> literals;
  const auto add = [&](const std::shared_ptr<const Syntax>& syntax) {
    if (!syntax) return;
    for (const Syntax::Part& part : syntax->parts) {
      const auto* whole = std::get_if<Integer>(part.literal.get<Number>());
      const std::uint64_t value = whole ? whole->to_bits(DType::UInt32).value_or(0) : 0;
      if (value > 3 && literals.size() < most_literals && std::ranges::count(literals, value) == 0)
        literals.push_back(value);
    }
  };
  for (const Formula& condition : definition.contract->conditions) add(condition.syntax);
  for (const Expression& expression : definition.expressions) add(expression.syntax);
  return literals;
}

}  // namespace

std::vector<SampleCall> samples_for(const Request& definition, const Lengths& settled) {
  const Contract& contract = *definition.contract;
  const std::uint64_t room =
      std::max(most_sample_bytes, bytes_of(contract, sample_from(contract, settled, 1, 0)));
  std::vector<SampleCall> samples;
  const auto add = [&](std::uint64_t first, std::int64_t step) {
    SampleCall sample = sample_from(contract, settled, first, step);
    while (first > 1 && bytes_of(contract, sample) > room)
      sample = sample_from(contract, settled, first /= 2, step);
    if (bytes_of(contract, sample) <= room && std::ranges::count(samples, sample) == 0)
      samples.push_back(std::move(sample));
  };
  for (const std::int64_t step : {1, 0, -1}) add(ordinary_length, step);
  for (const std::uint64_t length : std::initializer_list<std::uint64_t>{1, 2, 3, 720, long_length})
    add(length, 0);
  for (const auto& [name, length] : settled) add(length, 0);
  for (const std::uint64_t literal : literals_in(definition)) {
    add(literal, 0);
    add(literal + 1, 0);
  }
  return samples;
}

std::vector<SampleCall> with_other_numbers(const Contract& contract, const SampleCall& sample) {
  std::vector<SampleCall> samples;
  for (const Port& input : contract.inputs) {
    if (!input.shape.empty()) continue;
    for (const std::uint64_t bits :
         {bits_near(input, 0), bits_near(input, 3), bits_near(input, UINT64_MAX)}) {
      if (bits != sample.numbers.at(input.name)) samples.emplace_back(sample).numbers[input.name] = bits;
    }
  }
  return samples;
}

std::uint64_t bytes_of(const Contract& contract, const SampleCall& sample) {
  std::uint64_t total = 0;
  for (const Port& input : contract.inputs)
    total += std::min(bytes_of(input.dtype, shape_in(input.shape, sample.lengths)), UINT64_MAX - total);
  return total;
}

std::string to_string(const Contract& contract, const SampleCall& sample) {
  std::vector<std::string> values;
  for (const auto& [name, length] : sample.lengths) values.push_back(str::format("{} = {}", name, length));
  for (const Port& input : contract.inputs) {
    if (input.shape.empty())
      values.push_back(
          str::format("{} = {}", input.name, numeral_of(input.dtype, sample.numbers.at(input.name))));
  }
  return str::join(values);
}

Request call_with(Request definition, const SampleCall& sample, Budget& budget) {
  const auto fill_with_zeros = [&](const Port& port, DType dtype) {
    const Shape shape = shape_in(port.shape, sample.lengths);
    ArraySpec& spec = argument_for(definition, port);
    if (sample.replaces_stored && bytes_of(dtype, shape) > most_sample_bytes)
      throw invalid(port.field, "The sample is too large.");
    const bool keeps_width = !shape.empty() && shape.back() == columns_of(spec).size();
    spec.content = Array{dtype, shape, Block::create(budget, bytes_of(dtype, shape)),
                         keeps_width ? columns_of(spec) : Columns()};
  };
  for (const Port& input : definition.contract->inputs) {
    if (input.shape.empty()) {
      argument_for(definition, input).content = number_for(input, sample.numbers.at(input.name), budget);
    } else {
      fill_with_zeros(input, input.dtype);
    }
  }
  for (const Port& port : definition.contract->stored) {
    if (sample.replaces_stored)
      fill_with_zeros(port, std::get<Array>(argument_for(definition, port).content).dtype);
  }
  fit_to_contract(definition, budget);
  return definition;
}

}  // namespace clserve
