#include "graph/reduction.hpp"

#include <algorithm>

#include "graph/expression.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t most_quantiles = 1024;
constexpr std::int64_t most_bins = 1 << 20;
constexpr std::int64_t most_ddof = std::int64_t{1} << 44;

std::int64_t whole_parameter(const Value& value, const std::string& name, std::string_view what) {
  const Number* number = value.get<Number>();
  const double* real = std::get_if<double>(number);
  if (value.whole ||
      (number && !std::holds_alternative<bool>(*number) && (!real || std::fmod(*real, 1) == 0)))
    return as_whole(value);
  throw invalid(name, str::format("{} must be {}, not {}.", name, what,
                                  real ? str::format("{}", *real) : std::string(kind_of(value))));
}

std::optional<std::size_t> axis_of(const Value& value, const Shape& shape) {
  if (value.get<Value::None>()) return std::nullopt;
  if (value.get<Value::Items>()) {
    throw invalid("axis",
                  "axis must be one axis. To reduce several, join them first, as in "
                  "sum(reshape(x, (len(x), -1)), axis=1).");
  }
  const std::int64_t axis = whole_parameter(value, "axis", "a whole number or None");
  const auto axes = static_cast<std::int64_t>(shape.size());
  if (axis >= -axes && axis < axes) return axis < 0 ? axis + axes : axis;
  throw invalid("axis",
                str::format("There is no axis {} in the shape {}. {}", axis, to_string(shape),
                            axes == 0 ? "Leave axis out."
                                      : str::format("Axes count from 0, so the last is {}.", axes - 1)));
}

std::int64_t ddof_of(const Value& value) {
  const std::int64_t ddof = whole_parameter(value, "ddof", "a whole number");
  if (std::abs(ddof) <= most_ddof) return ddof;
  throw invalid("ddof", "ddof must lie from -2^44 to 2^44. For the variance of a sample, it is 1.");
}

class ReductionCall {
 public:
  ReductionCall(const Function& function, std::span<const Value> arguments, Builder builder)
      : function_(function), builder_(builder), graph_(builder.graph) {
    for (const Function::Parameter& parameter : function.parameter_list())
      scope_.emplace(parameter.name, arguments[scope_.size()]);
    scope_["a"] = {as_tensor(scope_["a"], builder)};
    operands_ = {evaluated(function.of.empty() ? "a" : function.of)};
    if (const Value* axis = given("axis")) axis_ = axis_of(*axis, operands_[0].shape);
    if (const Value* factor = given("b")) take_factor(as_tensor(*factor, builder));

    const auto [dtype, is_condition] = graph_.type(operands_[0]);
    reduction_ = {function.reducer, dtype, is_condition};
    reduction_.skips_nans = function.skips_nans && is_float(dtype);
    if (const Value* exact = given("exact")) reduction_.exact = as_truth(*exact, "exact") || !is_float(dtype);
    if (const Value* ddof = given("ddof")) reduction_.ddof = ddof_of(*ddof);
    if (const Value* q = given("q")) take_quantiles(*q);
  }

  Tensor result() {
    if (given("bins")) return histogram();
    const Shape& shape = operands_[0].shape;
    check_has_elements(shape);
    const bool keeps = given("keepdims") && as_truth(*given("keepdims"), "keepdims");
    Shape kept = parameters_.empty() ? Shape{} : parameters_[0].shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const bool is_reduced = axis_.value_or(axis) == axis;
      if (!is_reduced || keeps) kept.push_back(is_reduced ? 1 : shape[axis]);
    }
    reduction_.exact |= count_of(kept) != 1;  // only a whole array has a quicker way
    return graph_.reshape(graph_.reduce(reduction_, operands_, axis_, parameters_), kept);
  }

 private:
  const Value* given(std::string_view name) const {
    const auto found = scope_.find(name);
    return found == scope_.end() ? nullptr : &found->second;
  }

  Tensor evaluated(std::string_view text) const {
    return as_tensor(evaluate_built_in(text, scope_, builder_), builder_);
  }

  void check_has_elements(const Shape& shape) const {
    const bool may_be_nan = function_.skips_nans || function_.reducer == &quantile_reducer;
    const bool has_answer = may_be_nan ? is_float(reduction_.result_dtype()) : function_.reducer->takes_empty;
    if (has_answer || (axis_ ? shape[*axis_] : count_of(shape)) > 0) return;
    throw invalid("a", str::format("{} is empty, so it has no {}. Give it at least one element.",
                                   axis_ ? str::format("Axis {} of the shape {}", *axis_, to_string(shape))
                                         : "The array",
                                   function_.name));
  }

  void take_factor(const Tensor& factor) {
    const Shape shape = operands_[0].shape;
    if (shape.empty() || factor.shape.size() != 1 || shape.back() != factor.shape[0]) {
      const char* advice =
          shape.empty() || factor.shape.empty() ? " To scale an array, write a * b."
          : factor.shape.size() == 1            ? ""
          : shape.size() == 1
              ? " For a vector by a matrix, write dot(b.T, a)."
              : " For a matrix product, write sum(a[:, :, None] * b, axis=1), which rounds each product.";
      throw invalid(
          "b",
          str::format(
              "dot takes a vector or a matrix, and a vector as long as its rows, not the shapes {} and {}.{}",
              to_string(shape), to_string(factor.shape), advice));
    }
    const Type type = promoted(graph_.type(operands_[0]), graph_.type(factor));
    operands_ = {graph_.cast(operands_[0], type), graph_.cast(factor, type)};
    axis_ = shape.size() - 1;
  }

  // An integer q is 0 or 1, which needs no interpolation, so NumPy keeps the array's dtype.
  void take_quantiles(const Value& q) {
    const Tensor& fractions = parameters_.emplace_back(as_tensor(q, builder_));
    reduction_.results = count_of(fractions.shape);
    if (reduction_.results > most_quantiles) {
      throw invalid(
          "q", str::format("q has {} numbers, but may have at most {}.", reduction_.results, most_quantiles));
    }
    const Type type = graph_.type(fractions);
    if (!is_float(type.dtype) && !reduction_.of_conditions) reduction_.result = reduction_.dtype;
    if (is_float(type.dtype) && !q.get<Number>())
      reduction_.result = promoted(Type{reduction_.dtype}, type).dtype;
  }

  std::vector<Tensor> ends_of_range() const {
    const Value& range = *given("range");
    if (range.get<Value::None>()) {
      if (count_of(operands_[0].shape) == 0) return {evaluated("0"), evaluated("1")};
      if (!is_float(reduction_.dtype)) return {evaluated("min(a)"), evaluated("max(a)")};
      return {evaluated("min(where(isfinite(a), a, inf))"), evaluated("max(where(isfinite(a), a, -inf))")};
    }
    std::vector<Tensor> ends;
    if (const auto* pair = range.get<Value::Items>()) {
      for (const Value& end : pair->items) ends.push_back(as_tensor(end, builder_));
    } else if (range.get<Tensor>() && range.get<Tensor>()->shape == Shape{2}) {
      ends = {evaluated("range[0]"), evaluated("range[1]")};
    }
    if (ends.size() == 2 && ends[0].shape.empty() && ends[1].shape.empty()) return ends;
    throw invalid("range", "range must be two numbers, the lower first, as in [0, 100].");
  }

  // The host makes the edges from the parameters alone, so their pass reduces an empty array.
  Tensor edges() const {
    const Value& bins = *given("bins");
    Reduction edges{&edges_reducer};
    std::vector<Tensor> parameters;
    const char* wanted = "a whole number, or a list of edges";
    if ((bins.get<Tensor>() && !bins.whole) || bins.get<Value::Items>()) {
      parameters = {as_tensor(bins, builder_)};
      if (parameters[0].shape.size() != 1) throw invalid("bins", str::format("bins must be {}.", wanted));
      edges.results = parameters[0].shape[0];
      edges.result = graph_.type(parameters[0]).dtype;
    } else {
      edges.results = std::clamp<std::int64_t>(whole_parameter(bins, "bins", wanted), 0, most_bins + 1) + 1;
      parameters = ends_of_range();
      edges.skips_nans = given("range")->get<Value::None>() != nullptr;  // marks the default range
      edges.result = edges_dtype(parameters);
    }
    if (edges.results < 2 || edges.results > most_bins + 1)
      throw invalid(
          "bins", str::format("A histogram has from 1 to {} bins, and one more edge than bins.", most_bins));
    return graph_.reduce(edges, {graph_.view(graph_.constant({}, 0), broadcast({}, {0}))}, std::nullopt,
                         parameters);
  }

  // Ends that are written as numbers do not widen the dtype.
  DType edges_dtype(const std::vector<Tensor>& ends) const {
    Type type{reduction_.dtype};
    for (const Tensor& end : ends) {
      if (graph_[end.node].kind != Node::Kind::Constant) type = promoted(type, graph_.type(end));
    }
    return is_float(type.dtype) ? type.dtype : DType::Float64;
  }

  Tensor histogram() {
    Tensor bounds = edges();
    if (function_.reducer == &edges_reducer) return bounds;
    reduction_.results = bounds.shape[0] - 1;
    return graph_.reduce(reduction_, operands_, std::nullopt, {bounds});
  }

  const Function& function_;
  const Builder builder_;
  Graph& graph_;
  Scope scope_;
  std::vector<Tensor> operands_;
  std::optional<std::size_t> axis_;
  std::vector<Tensor> parameters_;
  Reduction reduction_;
};

}  // namespace

Value reduce(const Function& function, std::span<const Value> arguments, Builder builder) {
  return {ReductionCall(function, arguments, builder).result()};
}

}  // namespace clserve
