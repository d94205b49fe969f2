// `op: eval`.
#include <algorithm>
#include <bit>

#include "formats/numerals.hpp"
#include "graph/expression.hpp"
#include "graph/tokens.hpp"
#include "ops/requests.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

Value value_of_array(Computation& computation, const NamedArray& array, const Request& request,
                     const DeviceFacts& device, Budget& budget) {
  const ArraySpec& spec = array.spec;
  const auto* numerals = std::get_if<Numerals>(&spec.content);
  try {
    if (numerals && numerals->shape.empty() && !spec.dtype) {
      const std::string numeral = split_numerals(*numerals).front();
      if (is_integer_numeral(numeral)) return {number_from(numeral)};
      return {std::bit_cast<double>(to_bits(numeral, DType::Float64, spec.field))};
    }
    const Tensor input =
        add_input(computation, array, request.dtype.value_or(natural_dtype(spec)), request, device, budget);
    const Columns& columns = columns_of(spec);
    return {input, columns.empty() ? nullptr : std::make_shared<const Columns>(columns)};
  } catch (Problem& problem) {
    if (problem.field.empty()) problem.field = spec.field;
    if (!spec.stored || !spec.stored->place) throw;
    problem.field = spec.stored->field;
    throw at_place(problem, *spec.stored->place);
  }
}

// Named expressions may use each other in any order.
class Sorter {
 public:
  Sorter(const std::vector<Expression>& expressions, const std::vector<Syntax>& syntaxes)
      : expressions_(expressions), syntaxes_(syntaxes), states_(expressions.size()) {
    for (std::size_t i = 0; i < expressions.size(); ++i) index_of_[expressions[i].name] = i;
  }

  std::vector<std::size_t> sorted() {
    for (std::size_t i = 0; i < states_.size(); ++i) visit(i);
    return std::move(order_);
  }

 private:
  enum class State { New, Open, Done };

  void visit(std::size_t index) {
    if (states_[index] == State::Done) return;
    states_[index] = State::Open;
    for (const Syntax::Part& part : syntaxes_[index].parts) {
      const auto used = part.kind == Syntax::Part::Kind::Name ? index_of_.find(part.name) : index_of_.end();
      if (used == index_of_.end()) continue;
      if (states_[used->second] == State::Open) throw circle(index, part);
      visit(used->second);
    }
    states_[index] = State::Done;
    order_.push_back(index);
  }

  Problem circle(std::size_t index, const Syntax::Part& part) const {
    return located(
        invalid(
            expressions_[index].field,
            str::format("{0} is worked out from itself, in a circle. To replace a stored array {0}, give the "
                        R"(expression another name, and store it: "store": {{"new_{1}": "{1}"}}.)",
                        str::quote(part.name), part.name.substr(0, 60))),
        syntaxes_[index].text, part.offset);
  }

  const std::vector<Expression>& expressions_;
  const std::vector<Syntax>& syntaxes_;
  std::map<std::string, std::size_t> index_of_;
  std::vector<State> states_;
  std::vector<std::size_t> order_;
};

}  // namespace

Computation computation_of_expressions(const Request& request, const DeviceFacts& device, Budget& budget) {
  const std::vector<Expression>& expressions = request.expressions;
  std::vector<Syntax> syntaxes;
  syntaxes.reserve(expressions.size());
  for (const Expression& expression : expressions) syntaxes.push_back(parse(expression.text));

  Computation computation{Graph(device, request.verify)};
  const Builder builder{computation.graph, budget};
  Scope scope;
  for (const NamedArray& array : request.arrays)
    scope[array.name] = value_of_array(computation, array, request, device, budget);
  for (const std::size_t index : Sorter(expressions, syntaxes).sorted())
    scope[expressions[index].name] = evaluate(syntaxes[index], expressions[index].field, scope, builder);

  for (const Expression& expression : expressions) {
    if (!expression.is_output()) continue;
    try {
      const Value& value = scope.at(expression.name);
      computation.want(expression.name.empty() ? "result" : expression.name, as_tensor(value, builder),
                       expression.store);
      if (value.columns) computation.outputs.back().columns = *value.columns;
    } catch (Problem& problem) {
      problem.field = expression.field;
      throw located(problem, expression.text, 0);
    }
  }
  return computation;
}

}  // namespace clserve
