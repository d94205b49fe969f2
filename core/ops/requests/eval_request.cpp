// `op: eval`.
#include <algorithm>
#include <bit>

#include "formats/text/numerals.hpp"
#include "graph/expression.hpp"
#include "graph/tokens.hpp"
#include "ops/requests/conditions.hpp"
#include "ops/requests/requests.hpp"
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
    Value value{input, columns_of(spec)};
    if (input.shape.empty() && !spec.stored && own_dtype(spec) && !is_float(natural_dtype(spec)))
      value.whole =
          integer_of(element_value(materialize(bind_operand(spec, natural_dtype(spec), budget), budget), 0));
    return value;
  } catch (Problem& problem) {
    if (problem.field.empty()) problem.field = spec.field;
    if (!spec.stored || !spec.stored->place) throw;
    problem.field = spec.stored->field;
    throw at_place(problem, *spec.stored->place);
  }
}

// Named expressions may use each other in any order.
class DependencyOrder {
 public:
  explicit DependencyOrder(const std::vector<Expression>& expressions)
      : expressions_(expressions), states_(expressions.size()) {
    for (std::size_t i = 0; i < expressions.size(); ++i) index_of_[expressions[i].name] = i;
  }

  std::vector<std::size_t> sorted() {
    for (std::size_t i = 0; i < states_.size(); ++i) visit(i);
    return std::move(order_);
  }

  // Only those that another expression needs.
  std::vector<std::size_t> sorted_for(const Syntax& user) {
    for (const Syntax::Part& part : user.parts) {
      if (part.kind == Syntax::Part::Kind::Name && index_of_.contains(part.name))
        visit(index_of_.at(part.name));
    }
    return std::move(order_);
  }

 private:
  enum class State { New, Open, Done };

  void visit(std::size_t index) {
    if (states_[index] == State::Done) return;
    states_[index] = State::Open;
    for (const Syntax::Part& part : expressions_[index].syntax->parts) {
      const auto used = part.kind == Syntax::Part::Kind::Name ? index_of_.find(part.name) : index_of_.end();
      if (used == index_of_.end()) continue;
      if (states_[used->second] == State::Open) throw cycle(index, part);
      visit(used->second);
    }
    states_[index] = State::Done;
    order_.push_back(index);
  }

  Problem cycle(std::size_t index, const Syntax::Part& part) const {
    return located(
        invalid(
            expressions_[index].field,
            str::format("{0} is worked out from itself, in a circle. To replace a stored array {0}, give the "
                        R"(expression another name, and store it: "store": {{"new_{1}": "{1}"}}.)",
                        str::quote(part.name), part.name.substr(0, 60))),
        expressions_[index].text, part.offset);
  }

  const std::vector<Expression>& expressions_;
  std::map<std::string, std::size_t> index_of_;
  std::vector<State> states_;
  std::vector<std::size_t> order_;
};

// The request's arrays, and these of its expressions.
Scope scope_of(Computation& computation, const Request& request, const std::vector<std::size_t>& order,
               const DeviceFacts& device, Budget& budget) {
  Scope scope;
  for (const NamedArray& array : request.arrays)
    scope[array.name] = value_of_array(computation, array, request, device, budget);
  for (const std::size_t index : order) {
    const Expression& expression = request.expressions[index];
    scope[expression.name] =
        evaluate(*expression.syntax, expression.field, scope, {computation.graph, budget});
  }
  return scope;
}

}  // namespace

Computation computation_of_condition(const Request& request, const Formula& condition,
                                     const DeviceFacts& device, Budget& budget) {
  Computation computation{Graph(device)};
  const Builder builder{computation.graph, budget};
  const Scope scope =
      scope_of(computation, request, DependencyOrder(request.expressions).sorted_for(*condition.syntax),
               device, budget);
  want_condition(computation, evaluate(*condition.syntax, condition.field, scope, builder), condition,
                 budget);
  return computation;
}

Computation computation_of_expressions(const Request& request, const DeviceFacts& device, Budget& budget) {
  const std::vector<Expression>& expressions = request.expressions;
  Computation computation{Graph(device, request.verify)};
  const Builder builder{computation.graph, budget};
  const Scope scope = scope_of(computation, request, DependencyOrder(expressions).sorted(), device, budget);
  for (const Expression& expression : expressions) {
    if (!expression.is_output()) continue;
    try {
      const Value& value = scope.at(expression.name);
      computation.want(expression.name.empty() ? "result" : expression.name, as_tensor(value, builder),
                       expression.store);
      computation.outputs.back().columns = value.columns.uncounted();
    } catch (Problem& problem) {
      problem.field = expression.field;
      throw located(problem, expression.text, 0);
    }
  }
  return computation;
}

}  // namespace clserve
