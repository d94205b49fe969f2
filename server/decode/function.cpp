#include "server/decode/function.hpp"

#include <algorithm>

#include "formats/elements.hpp"
#include "formats/text/numerals.hpp"
#include "functions/inputs.hpp"
#include "graph/syntax.hpp"
#include "graph/tokens.hpp"
#include "server/decode/arrays.hpp"
#include "server/decode/eval.hpp"
#include "server/decode/fields/json.hpp"
#include "server/decode/job.hpp"
#include "server/decode/kernel/formulas.hpp"
#include "system/str.hpp"

namespace clserve::decode {
namespace {

constexpr std::size_t most_description_bytes = 4096;
constexpr std::size_t most_conditions = 32;

Port read_input(const std::string& name, Field& field, bool of_kernel) {
  field.object(R"({"dtype": "float32", "shape": ["n", 3]})")
      .allow_only({"dtype", "shape", "min", "max", "default"}, "an input");
  Port input{name, field.name(), field.require("dtype", "Each call's values are converted to it.").dtype()};
  if (Field* shape = field.find("shape")) input.shape = read_shape_pattern(*shape);
  for (const auto& [key, bits] :
       {std::pair{"min", &input.min}, {"max", &input.max}, {"default", &input.by_default}}) {
    Field* number = field.find(key);
    if (!number) continue;
    if (!input.shape.empty()) {
      throw number->refusal(str::format(
          R"('{}' is only for a number. To bound an array's values, write a condition: "require": ["max({}) < 100"].)",
          number->name(), name));
    }
    *bits = to_bits(number->numeral(), input.dtype, number->name());
  }
  if (of_kernel && input.shape.empty() && !is_float(input.dtype)) {
    for (const std::string_view key : {"min", "max"})
      field.require(key,
                    "A kernel's integer needs 'min' and 'max', or a caller could take it out of bounds.");
  }
  for (const std::optional<std::uint64_t>& bits : {input.min, input.max, input.by_default}) {
    if (bits && !is_within_bounds(input, *bits))
      throw field.refusal(
          str::format("In '{}', 'min', 'default' and 'max' must be numbers in that order.", field.name()));
  }
  return input;
}

// Replaces an input by a number or an empty array, so that the definition can be read as a job.
void put_placeholder(Field& holder, const Port& input, bool is_kernels_argument) {
  if (std::optional<Field> beside = holder.take("dtype"); beside && beside->dtype() != input.dtype)
    throw beside->refusal(str::format("'{}' differs from the input's own. Leave it out.", beside->name()));
  holder.allow_only({"input", "reinterpret", "normalized"}, "an argument with 'input'");
  holder.member("dtype").set(std::string(name_of(input.dtype)));
  if (input.shape.empty() && is_kernels_argument) return holder.member("value").set(Field::Number{"0"});
  if (input.shape.empty() || (holder.key() == "value" && holder.key() != input.name))
    return holder.set(Field::Number{"0"});
  holder.member("generate").set(std::string("range"));
  holder.member("n").set(Field::Number{"0"});
}

// Moves an argument's `input`, or a stored array's `shape`, into the contract.
void take_declarations(Field& argument, bool of_kernel, Contract& contract) {
  Field* holder = &argument;
  for (const std::string_view key : {"in", "inout", "value"}) {
    if (Field* inner = of_kernel ? argument.find(key) : nullptr) holder = inner;
  }
  if (std::optional<Field> declared = holder->take("input")) {
    if (holder->has_own_value()) throw holder->must_be("either an input or an array");
    const Port& input = contract.inputs.emplace_back(read_input(argument.key(), *declared, of_kernel));
    put_placeholder(*holder, input, of_kernel && holder == &argument);
    if (holder != &argument && !argument.find("dtype"))
      argument.member("dtype").set(std::string(name_of(input.dtype)));
  } else if (std::optional<Field> shape = holder->find("array") ? holder->take("shape") : std::nullopt) {
    contract.stored.push_back(
        {.name = argument.key(), .field = shape->name(), .shape = read_shape_pattern(*shape)});
  }
}

std::vector<Formula> read_conditions(Field& field) {
  std::set<std::string> names;
  FormulaReader reader(names);
  if (!field.becomes_list() && !field.is_numbered()) return {reader.expression(field)};
  std::vector<Formula> conditions;
  for (Field* item : field.items()) conditions.push_back(reader.expression(*item));
  if (conditions.size() <= most_conditions) return conditions;
  throw field.refusal(
      str::format("'require' may have at most {} conditions. Join some with &.", most_conditions));
}

std::string read_description(Field& field) {
  std::string text = field.string();
  if (text.size() <= most_description_bytes) return text;
  throw field.refusal(str::format("'description' has {} bytes, but may have at most {}. Shorten it.",
                                  text.size(), most_description_bytes));
}

struct NamedLength {
  const Port* port;
  std::size_t axis;
};
using NamedLengths = std::multimap<std::string, NamedLength>;

NamedLengths named_lengths(const Contract& contract) {
  NamedLengths lengths;
  for (const std::vector<Port>* ports : {&contract.inputs, &contract.stored}) {
    for (const Port& port : *ports) {
      for (std::size_t axis = 0; axis < port.shape.size(); ++axis) {
        if (const auto* name = std::get_if<std::string>(&port.shape[axis]))
          lengths.emplace(*name, NamedLength{&port, axis});
      }
    }
  }
  return lengths;
}

// Whether an argument only restates a named length, as "n": "len(x)" does where x has the shape ["n"].
bool spells_out(const ArgumentSpec& argument, const NamedLengths& lengths) {
  if (argument.formulas.size() != 1 || argument.is_list) return false;
  const std::string_view text = str::trim(argument.formulas.front().text);
  return text == argument.name || std::ranges::any_of(lengths, [&](const auto& entry) {
           const auto& [port, axis] = entry.second;
           return entry.first == argument.name &&
                  (text == str::format("{}.shape[{}]", port->name, axis) ||
                   (axis == 0 && text == str::format("len({})", port->name)) ||
                   (port->shape.size() == 1 && text == port->name + ".size"));
         });
}

void check_names_differ(const Request& job, const NamedLengths& lengths) {
  const auto check = [&](const std::string& name, const std::string& field) {
    if (!lengths.contains(name)) return;
    throw invalid(field, str::format("{} is both '{}' and a length in '{}'. Rename one of them.",
                                     str::quote(name), field, lengths.find(name)->second.port->field));
  };
  for (const NamedArray& array : job.arrays) check(array.name, array.spec.field);
  for (const Expression& expression : job.expressions) check(expression.name, expression.field);
  if (!job.kernel) return;
  for (const ArgumentSpec& argument : job.kernel->args.specs) {
    if (!spells_out(argument, lengths)) check(argument.name, argument.field);
  }
}

// In a job an unknown name means a stored array. In a function it is an error.
void check_expression_names(Request& job, const NamedLengths& lengths) {
  std::erase_if(job.arrays,
                [](const NamedArray& array) { return array.spec.stored && array.spec.stored->place; });
  std::vector<std::string> known;
  for (const auto& [name, place] : lengths) known.push_back(name);
  for (const NamedArray& array : job.arrays) known.push_back(array.name);
  for (const Expression& expression : job.expressions) known.push_back(expression.name);
  const auto check = [&](const Syntax& syntax, const std::string& field) {
    for (const Syntax::Part& part : syntax.parts) {
      if (part.kind != Syntax::Part::Kind::Name || constant_named(part.name) ||
          std::ranges::count(known, part.name) > 0)
        continue;
      throw located(
          invalid(field,
                  str::format(R"({} is none of the function's arguments or lengths.{} A function reaches a )"
                              R"(stored array only through 'args', as {{"array": "NAME"}}.)",
                              str::quote(part.name), str::suggestion(str::nearest(part.name, known)))),
          syntax.text, part.offset);
    }
  };
  for (const Expression& expression : job.expressions) check(*expression.syntax, expression.field);
  for (const Formula& condition : job.contract->conditions) check(*condition.syntax, condition.field);
}

// An argument that only a condition reads must not be reported as unused.
void note_names_in_conditions(Request& job) {
  for (const Formula& condition : job.contract->conditions) {
    for (const Syntax::Part& part : condition.syntax->parts) {
      if (part.kind != Syntax::Part::Kind::Name) continue;
      if (job.kernel) job.kernel->names.insert(part.name);
      const auto array = std::ranges::find(job.arrays, part.name, &NamedArray::name);
      if (array != job.arrays.end()) array->spec.warnings.clear();
    }
  }
}

bool is_of_kernel(Field& root) {
  Field& op = root.require("op", "A function is an 'eval' or a 'kernel' job.");
  if (op.string() == "eval" || op.string() == "kernel") return op.string() == "kernel";
  throw op.refusal(str::format(
      R"x(A function is an 'eval' or a 'kernel' job, not {}. Write a built-in as an expression: "expr": "sum(x)".)x",
      str::quote(op.string())));
}

}  // namespace

ShapePattern read_shape_pattern(Field& field, bool of_output) {
  const auto length_in = [&](Field& item) -> Length {
    if (of_output && item.get<Field::Null>()) return {};
    if (item.get<Field::Number>()) return item.whole(0);
    const std::string* name = item.get<std::string>();
    if (name && is_identifier(*name) && !is_reserved(*name) && !constant_named(*name)) return *name;
    throw item.must_be("a whole number, or a name such as \"n\"");
  };
  if (!field.is_numbered()) return {length_in(field)};
  ShapePattern pattern;
  for (Field* item : field.items()) pattern.push_back(length_in(*item));
  Shape least;
  for (const Length& length : pattern)
    least.push_back(std::holds_alternative<std::uint64_t>(length) ? std::get<std::uint64_t>(length) : 1);
  check_shape(least, field.name());
  return pattern;
}

Definition read_definition(const std::string& name, std::string_view json, Budget& budget) {
  Context context(budget, BodyOf::Definition);
  Field root(context);
  context.count_kept(json.size());
  read_json(json, root);
  const bool of_kernel =
      is_of_kernel(root.object(R"({"op": "eval", "expr": "2 * x", "args": {"x": {"input": ...}}})"));

  Definition definition;
  Contract contract{name};
  if (std::optional<Field> description = root.take("description"))
    definition.description = read_description(*description);
  if (std::optional<Field> require = root.take("require")) contract.conditions = read_conditions(*require);
  for (Formula& condition : contract.conditions) {
    if (!condition.syntax) condition.syntax = parse_field(condition.field, condition.text);
  }
  if (Field* args = root.find("args")) {
    for (Field& argument : args->members()) take_declarations(argument, of_kernel, contract);
  }
  // read_job knows neither field, so it could not suggest them for a misspelling.
  for (const Field& field : root.members()) {
    const auto meant = str::nearest(field.key(), {"description", "require"});
    if (meant)
      throw field.refusal(
          str::format("There is no field {}.{}", str::quote(field.key()), str::suggestion(meant)));
  }
  Request& job = definition.job = read_job(root);
  if (job.kernel && job.kernel->build_only)
    throw invalid(
        "build_only",
        "A function is built when it is saved, and runs when it is called. Leave out 'build_only'.");
  if (job.kernel && job.kernel->sweep)
    throw invalid("sweep",
                  "A function would sweep anew in each call. Send the sweep as a job, and put its best in "
                  "'options' and 'local'.");
  job.contract = std::make_shared<const Contract>(std::move(contract));

  const NamedLengths lengths = named_lengths(*job.contract);
  if (!of_kernel) check_expression_names(job, lengths);
  check_names_differ(job, lengths);
  note_names_in_conditions(job);
  for (ArraySpec* spec : arrays_in(job))
    std::ranges::move(std::exchange(spec->warnings, {}), std::back_inserter(definition.warnings));
  prepare_for_calls(job, budget);
  return definition;
}

void check_input_names(Field& inputs, const Contract& contract) {
  for (const Field& given : inputs.members()) {
    if (std::ranges::count(contract.inputs, given.key(), &Port::name) > 0) continue;
    std::vector<std::string> names;
    names.reserve(contract.inputs.size());
    for (const Port& input : contract.inputs) names.push_back(input.name);
    throw given.refusal(
        str::format("The function has no input {}.{} A call holds only inputs, by their bare names: {}.",
                    str::quote(given.key()), str::suggestion(str::nearest(given.key(), names)),
                    names.empty() ? "here none" : str::join(names)));
  }
}

Request read_call(Field& inputs, const Request& job) {
  check_input_names(inputs, *job.contract);
  Request call = job;
  for (const Port& input : job.contract->inputs) {
    ArraySpec& spec = argument_for(call, input);
    Field* given = inputs.find(input.name);
    if (given) {
      Field* raw = given->find("raw");
      if (raw && raw->boolean() && !given->find("dtype"))
        given->member("dtype").set(std::string(name_of(input.dtype)));
      const bool* truth = is_file(*given) ? nullptr : given->parsed().get<bool>();
      spec = truth && given->members().empty()
                 ? ArraySpec{input.name, lone_numeral(*truth ? "1" : "0", inputs.context().budget())}
             : job.kernel ? read_kernel_array(*given)
                          : read_array(*given);
      if (spec.last_axis == ArraySpec::LastAxis::Record && input.dtype != DType::UInt8)
        throw given->refusal(
            str::format("'{0}' holds records, but must be {1}. Choose fields with '{0}.columns'.", input.name,
                        description_of(input)));
    } else if (input.by_default) {
      spec = {input.name, number_for(input, *input.by_default, inputs.context().budget())};
    } else {
      throw invalid(input.name,
                    str::format("The input '{}' is missing. It is {}.", input.name, description_of(input)));
    }
  }
  return call;
}

}  // namespace clserve::decode
