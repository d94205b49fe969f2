#include "custom/binding/formulas.hpp"

#include <algorithm>

#include "custom/compiling/options.hpp"
#include "formats/elements.hpp"
#include "formats/text/numerals.hpp"
#include "graph/tokens.hpp"
#include "model/numbers/element.hpp"
#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

constexpr std::size_t longest_formula_chain = 32;

std::optional<Number> numeral_value(std::string_view text) {
  const std::optional<double> real = to_double(text);
  if (!real) return std::nullopt;
  return is_integer_numeral(text) ? number_from(text) : Number(*real);
}

// Only a plain decimal number means the same in C as in a formula: 010 and 7 / 2 do not.
Number define_value(const std::string& name, std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_last_not_of("fFuUlL") + 1);
  const std::string_view magnitude = digits.substr(digits.starts_with('-'));
  const bool is_octal = magnitude.size() > 1 && magnitude[0] == '0' && is_integer_numeral(digits);
  if (const std::optional<Number> number = numeral_value(digits); number && !is_octal) return *number;
  throw invalid(
      "", str::format("The define {} is {}. A formula can use one only if it is a plain decimal number.",
                      name, str::quote(text)));
}

std::vector<Value> values_in(const ArraySpec& spec, Budget& budget) {
  std::vector<Value> values;
  if (const auto* numerals = std::get_if<Numerals>(&spec.content)) {
    for (const std::string& numeral : split_numerals(*numerals))
      values.push_back({numeral_value(numeral).value()});
    return values;
  }
  const Array array = materialize(bind_operand(spec, natural_dtype(spec), budget), budget);
  for (std::uint64_t i = 0; i < array.count(); ++i) values.push_back({element_value(array, i)});
  return values;
}

Problem wrong_value(const Formula& formula, std::string_view result, std::string_view advice) {
  return invalid(formula.field, str::format("`{}` is {}, which comes to {}. {}", formula.field,
                                            str::quote(formula.text), result, advice));
}

Number one_number(const Value& value, const Formula& formula) {
  if (const Number* number = value.get<Number>()) return *number;
  throw wrong_value(formula, kind_of(value),
                    value.get<Tensor>() ? "A formula sees only an array's sizes, such as len(x), x.size or "
                                          "x.shape[1]. To use its values, pass it to a kernel."
                                        : "It must be one number.");
}

Integer whole_number(const Number& number, const Formula& formula) {
  const double* real = std::get_if<double>(&number);
  if (!real) return integer_of(number);
  if (std::isfinite(*real) && *real == std::floor(*real)) return Integer::floor_of(*real);
  throw wrong_value(formula, str::format("{}", *real),
                    "It must be whole: round it up with ceil(...), or divide with // to round down.");
}

}  // namespace

const ArgumentSpec* find_argument(const ArgumentList& list, std::string_view name) {
  const auto found = std::ranges::find(list.specs, name, &ArgumentSpec::name);
  return found == list.specs.end() ? nullptr : &*found;
}

std::vector<std::string> argument_names(const ArgumentList& list) {
  std::vector<std::string> names(list.specs.size());
  std::ranges::transform(list.specs, names.begin(), &ArgumentSpec::name);
  return names;
}

Formulas::Formulas(const KernelRequest& request, const std::vector<Define>& defines,
                   std::set<const ArgumentSpec*> by_value, Budget& budget)
    : request_(request), budget_(budget), by_value_(std::move(by_value)) {
  if (request.names.empty()) return;
  for (const Define& define : defines_in(request.options)) defines_[define.name] = define.value;
  for (const Define& define : defines) defines_[define.name] = define.value;
}

void Formulas::set_local(Extent local) {
  if (local == local_) return;
  local_ = std::move(local);
  forget(local_bit);
}

Formulas::Loops Formulas::begin_loop(const std::string& index) {
  indices_.push_back({index});
  meanings_.erase(index);
  return innermost();
}

void Formulas::set_round(std::uint64_t round) {
  Index& index = indices_.back();
  index.round = round;
  if (index.name.empty()) return;
  // The index's own meaning is kept, to save a look-up in each round. No loop around it has the same name.
  auto own = meanings_.extract(index.name);
  forget(innermost());
  if (!own) return;
  own.mapped().number.content = Number(Integer(round));
  meanings_.insert(std::move(own));
}

void Formulas::end_loop() {
  if (!indices_.back().name.empty()) forget(innermost());
  indices_.pop_back();
}

void Formulas::end_all_loops() {
  while (!indices_.empty()) end_loop();
}

void Formulas::forget(Loops changed) {
  std::erase_if(meanings_, [&](const auto& entry) { return (entry.second.read & changed) != 0; });
}

Extent Formulas::sizes(const Sizes& sizes, std::uint64_t least, std::size_t most_items) {
  Extent extent = sizes.known;
  for (const Formula& formula : sizes.formulas) {
    if (const std::optional<std::uint64_t> size = quick_size(formula); size && *size >= least) {
      extent.push_back(*size);
      continue;
    }
    const Value value = numbers(formula);
    const auto* tuple = value.get<Value::Items>();
    for (const Value& item : tuple ? std::span(tuple->items) : std::span(&value, 1)) {
      const Integer size = whole_number(one_number(item, formula), formula);
      const std::optional<std::uint64_t> bits = size.to_bits(DType::Int64);
      if (!bits || size.negative() || *bits < least)
        throw wrong_value(formula, size.to_string(), str::format("It must be from {} to 2**63 - 1.", least));
      extent.push_back(*bits);
    }
  }
  if (extent.size() <= most_items) return extent;
  throw invalid(sizes.field, str::format("`{}` comes to {} sizes, but may have at most {}.", sizes.field,
                                         extent.size(), most_items));
}

std::uint64_t Formulas::bits(const Formula& formula, DType dtype) {
  if (to_double(formula.text)) return to_bits(formula.text, dtype, formula.field);
  const Number value = number(formula);
  const auto too_large = [&](std::string_view result) {
    return wrong_value(formula, result, str::format("That does not fit {}.", name_of(dtype)));
  };
  if (!is_float(dtype)) {
    const Integer whole = whole_number(value, formula);
    if (const auto bits = whole.to_bits(dtype)) return *bits;
    throw too_large(whole.to_string());
  }
  const double exact = real(formula);
  const std::uint64_t bits = bits_of(value, dtype);
  if (std::isfinite(exact) && !std::isfinite(real_of(dtype, bits))) throw too_large(str::format("{}", exact));
  return bits;
}

double Formulas::real(const Formula& formula) {
  const Number value = number(formula);
  try {
    return double_of(value);
  } catch (Problem& problem) {
    problem.field = formula.field;
    throw;
  }
}

Shape Formulas::shape_of(const ArgumentSpec& argument) {
  if (argument.data) return shape_as_sent(*argument.data);
  if (argument.role == ArgumentSpec::Role::Local) return sizes(argument.size, 0, most_dimensions);
  if (!argument.size.is_given())
    return argument.is_list ? Shape{argument.records.size() + argument.formulas.size()} : Shape();
  if (!shapes_.contains(&argument)) {
    Shape shape = sizes(argument.size, 0, most_dimensions);
    check_shape(shape, argument.size.field);
    shapes_[&argument] = std::move(shape);
  }
  return shapes_.at(&argument);
}

bool Formulas::is_buffer(const ArgumentSpec& argument) {
  if (argument.role != Role::Data) return ArgumentSpec::is_buffer(argument.role);
  return !by_value_.contains(&argument) && argument.formulas.empty() &&
         (!argument.data || !shape_of(argument).empty());
}

const Syntax& Formulas::syntax_of(const Formula& formula) {
  if (formula.syntax) return *formula.syntax;
  try {
    const auto known = syntaxes_.find(&formula);
    return known != syntaxes_.end() ? known->second : syntaxes_[&formula] = parse(formula.text);
  } catch (Problem& problem) {
    problem.field = formula.field;
    throw;
  }
}

Value Formulas::expression(const Formula& formula, Builder builder, const ArrayOf& array_of, Tuples tuples) {
  if (std::ranges::count(open_, &formula) > 0)
    throw invalid(formula.field, str::format("`{}` is worked out from itself, in a circle.", formula.field));
  if (open_.size() == longest_formula_chain)
    throw invalid(formula.field,
                  str::format("A formula may rest on others at most {} deep.", longest_formula_chain));
  const Syntax& syntax = syntax_of(formula);
  Scope scope;
  for (const Syntax::Part& part : syntax.parts) {
    if (part.kind != Syntax::Part::Kind::Name || scope.contains(part.name)) continue;
    open_.push_back(&formula);
    try {
      const Meaning& meaning = meaning_of(part.name);
      scope.emplace(part.name, meaning.array ? Value{array_of(*meaning.array)} : meaning.number);
      open_.pop_back();
    } catch (Problem& problem) {
      open_.pop_back();
      if (!problem.field.empty()) throw;
      problem.field = formula.field;
      throw located(problem, syntax.text, part.offset);
    }
  }
  return evaluate(syntax, formula.field, scope, builder, tuples);
}

// Only from what is already parsed and looked up, so that it cannot fail. Millions of rounds may ask for it.
std::optional<std::uint64_t> Formulas::quick_size(const Formula& formula) {
  if (!formula.syntax && !syntaxes_.contains(&formula)) return std::nullopt;
  return evaluate_small(syntax_of(formula), [&](const std::string& name) -> const Value* {
    const auto known = meanings_.find(name);
    if (known == meanings_.end()) return nullptr;
    read_ |= known->second.read;
    return &known->second.number;
  });
}

Value Formulas::numbers(const Formula& formula) {
  if (const std::optional<Number> number = numeral_value(formula.text)) return {*number};
  Graph graph{DeviceFacts()};
  const auto only_shape = [&](const ArgumentSpec& array) {
    return graph.given({array.field, DType::UInt8, shape_of(array)});
  };
  return expression(formula, {graph, budget_}, only_shape, Tuples::Stay);
}

Number Formulas::number(const Formula& formula) { return one_number(numbers(formula), formula); }

const Formulas::Meaning& Formulas::meaning_of(const std::string& name) {
  auto known = meanings_.find(name);
  if (known == meanings_.end()) {
    const Loops before = std::exchange(read_, 0);
    Meaning meaning = look_up(name);
    meaning.read |= std::exchange(read_, before);
    known = meanings_.emplace(name, std::move(meaning)).first;
  }
  read_ |= known->second.read;
  return known->second;
}

Formulas::Meaning Formulas::look_up(const std::string& name) {
  const ArgumentSpec* argument = find_argument(request_.args, name);
  const auto index = std::ranges::find(indices_, name, &Index::name);
  std::vector<std::string> kinds;
  // A function may have an argument of a length's name, but only one that restates that length.
  const auto named = request_.lengths.find(name);
  const bool is_length = named != request_.lengths.end();
  if (argument || is_length) kinds.emplace_back(is_length ? "a length" : "an argument");
  if (defines_.contains(name)) kinds.emplace_back("a define");
  if (index != indices_.end()) kinds.emplace_back("a loop's index");
  if (name == "local" && !local_.empty()) kinds.emplace_back("the work-group size");
  if (kinds.size() > 1)
    throw invalid(
        "", str::format("{} is both {}. Rename one of them.", str::quote(name), str::join(kinds, " and ")));
  if (is_length) return {{Number(Integer(named->second))}};
  if (argument) return meaning_of(*argument);
  if (defines_.contains(name)) return {{define_value(name, defines_.at(name))}};
  if (index != indices_.end())
    return {{Number(Integer(index->round))}, nullptr, Loops{1} << (index - indices_.begin())};
  if (kinds.empty()) {
    if (const std::optional<double> constant = constant_named(name)) return {{Number(*constant)}};
    throw unknown(name);
  }
  Value::Items lengths;
  for (const std::uint64_t length : local_) lengths.items.push_back({Number(Integer(length))});
  return {{std::move(lengths)}, nullptr, local_bit};
}

Formulas::Meaning Formulas::meaning_of(const ArgumentSpec& argument) {
  constexpr std::uint64_t widest_vector = 16;
  if (argument.role == Role::Null || argument.role == Role::Sampler ||
      (!argument.records.empty() && !argument.is_list))
    throw invalid("", str::format("{} is neither a number nor an array.", str::quote(argument.name)));
  if (argument.role == Role::Local || is_buffer(argument)) return {.array = &argument};
  const Shape shape = shape_of(argument);
  if (count_of(shape) > widest_vector || !argument.records.empty()) return {.array = &argument};
  std::vector<Value> values = argument.data ? values_in(*argument.data, budget_) : std::vector<Value>();
  for (const Formula& formula : argument.formulas) values.push_back(numbers(formula));
  return {shape.empty() ? std::move(values.at(0)) : Value{Value::Items{std::move(values)}}};
}

Problem Formulas::unknown(const std::string& name) const {
  if (name == "local") {
    return invalid("", request_.steps.empty()
                           ? "local[0] is the launch's work-group size, which is not known here. Give "
                             "`local`, without local[0] in it."
                           : "local[0] is one launch's work-group size, which is not known here. Give the "
                             "size a name, as an argument or a define, and use that in `local` and here.");
  }
  std::vector<std::string> names = argument_names(request_.args);
  for (const auto& [define, value] : defines_) names.push_back(define);
  for (const Index& index : indices_) names.push_back(index.name);
  return invalid(
      "",
      str::format("{} is none of the job's arguments, its defines in `options` or `sweep`, or the indices of "
                  "the loops around this.{} A stored array must be among `args`, as {{\"array\": \"NAME\"}}.",
                  str::quote(name), str::suggestion(str::nearest(name, names))));
}

}  // namespace clserve::user_kernel
