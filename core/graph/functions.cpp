#include "graph/functions.hpp"

#include <algorithm>
#include <cmath>

#include "graph/call.hpp"
#include "graph/indexing.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

using enum Typing;

constexpr Recipe vectors(std::string_view text, std::string_view file = {}) {
  return {Recipe::Form::Vectors, text, file};
}
constexpr Recipe lanes(std::string_view text, std::string_view file) {
  return {Recipe::Form::Lanes, text, file};
}
constexpr Recipe unpacked(std::string_view text) { return {Recipe::Form::Unpacked, text}; }
constexpr Recipe as(std::string_view expression) { return {Recipe::Form::Expression, expression}; }

std::vector<Function> operators() {
  return {
      {.name = "add",
       .parameters = "x, y",
       .summary = "The sum. Integers wrap.",
       .symbol = "+",
       .typing = Common,
       .host = on_all([](auto x, auto y) { return x + y; }),
       .integers = vectors("x + y"),
       .conditions = as("x | y"),
       .floats = vectors("x + y"),
       .bits = vectors("OWN(add_bits)(x, y)", "add.cl")},
      {.name = "subtract",
       .parameters = "x, y",
       .summary = "The difference",
       .symbol = "-",
       .typing = Arithmetic,
       .host = on_all([](auto x, auto y) { return x - y; }),
       .integers = vectors("x - y"),
       .floats = vectors("x - y"),
       .bits = vectors("OWN(add_bits)(x, y ^ ALL(SIGN))", "add.cl")},
      {.name = "multiply",
       .parameters = "x, y",
       .summary = "The product",
       .symbol = "*",
       .typing = Common,
       .host = on_all([](auto x, auto y) { return x * y; }),
       .integers = vectors("x * y"),
       .floats = vectors("x * y"),
       .bits = unpacked("product(X, Y)")},
      {.name = "divide",
       .parameters = "x, y",
       .summary = "The quotient; float64 for integers",
       .symbol = "/",
       .typing = Quotient,
       .host = on_floats([](auto x, auto y) { return x / y; }),
       .floats = vectors("x / y"),
       .bits = unpacked("quotient(X, Y, PRECISION)"),
       .divides = true},
      {.name = "floor_divide",
       .parameters = "x, y",
       .summary = "The quotient, rounded down; for integers, 0 where y is 0",
       .symbol = "//",
       .typing = Widening,
       .host = on_integers([](auto x, auto y) { return floor_division(x, y).first; }),
       .integers = lanes("OWN(floor_quotient)(x, y)", "integers.cl"),
       .floats = as("where(y == 0, x / y, _nearly_whole(_lower_quotient(x, y, _fmod(x, y)), x / y))")},
      {.name = "remainder",
       .parameters = "x, y",
       .summary = "What // leaves over, with the sign of y",
       .symbol = "%",
       .typing = Widening,
       .host = on_integers([](auto x, auto y) { return floor_division(x, y).second; }),
       .integers = lanes("OWN(floor_remainder)(x, y)", "integers.cl"),
       .floats = as("_with_sign_of(_fmod(x, y), y)")},
      {.name = "power",
       .parameters = "x, y",
       .summary = "x to the power y. Of floats it is approximate, unless y is the number 2, 0.5 or -1.",
       .symbol = "**",
       .typing = Widening,
       .host = on_all([](auto x, auto y) { return raised(x, y); }),
       .integers = lanes("OWN(raised)(x, y)", "integers.cl"),
       .floats = vectors("pow(x, y)"),
       .ulps = 16,
       .special = exact_power},
      {.name = "negative",
       .parameters = "x",
       .summary = "x with the other sign",
       .symbol = "-",
       .typing = Arithmetic,
       .host = on_all([](auto x) { return -x; }),
       .integers = vectors("ALL(0) - x"),
       .bits = vectors("x ^ ALL(SIGN)")},
      {.name = "positive",
       .parameters = "x",
       .summary = "x itself",
       .symbol = "+",
       .typing = Arithmetic,
       .integers = as("x"),
       .floats = as("x")},

      {.name = "less",
       .parameters = "x, y",
       .summary = "Whether x is below y",
       .symbol = "<",
       .typing = Test,
       .host = on_all([](auto x, auto y) { return x < y; }),
       .integers = vectors("TYPED(x) < TYPED(y)"),
       .floats = vectors("x < y"),
       .bits = vectors("ARE_NUMBERS(x, y) & (LEVEL(x) < LEVEL(y))")},
      {.name = "less_equal",
       .parameters = "x, y",
       .summary = "Whether x is at most y",
       .symbol = "<=",
       .typing = Test,
       .host = on_all([](auto x, auto y) { return x <= y; }),
       .integers = vectors("TYPED(x) <= TYPED(y)"),
       .floats = vectors("x <= y"),
       .bits = vectors("ARE_NUMBERS(x, y) & (LEVEL(x) <= LEVEL(y))")},
      {.name = "greater",
       .parameters = "x, y",
       .summary = "Whether x is above y",
       .symbol = ">",
       .typing = Test,
       .host = on_all([](auto x, auto y) { return x > y; }),
       .integers = vectors("TYPED(x) > TYPED(y)"),
       .floats = vectors("x > y"),
       .bits = vectors("ARE_NUMBERS(x, y) & (LEVEL(x) > LEVEL(y))")},
      {.name = "greater_equal",
       .parameters = "x, y",
       .summary = "Whether x is at least y",
       .symbol = ">=",
       .typing = Test,
       .host = on_all([](auto x, auto y) { return x >= y; }),
       .integers = vectors("TYPED(x) >= TYPED(y)"),
       .floats = vectors("x >= y"),
       .bits = vectors("ARE_NUMBERS(x, y) & (LEVEL(x) >= LEVEL(y))")},
      {.name = "equal",
       .parameters = "x, y",
       .summary = "Whether they are equal. A NaN equals nothing.",
       .symbol = "==",
       .typing = Test,
       .host = on_all([](auto x, auto y) { return x == y; }),
       .integers = vectors("x == y"),
       .floats = vectors("x == y"),
       .bits = vectors("ARE_NUMBERS(x, y) & (LEVEL(x) == LEVEL(y))")},
      {.name = "not_equal",
       .parameters = "x, y",
       .summary = "Whether they differ",
       .symbol = "!=",
       .typing = Test,
       .host = on_all([](auto x, auto y) { return x != y; }),
       .integers = vectors("x != y"),
       .floats = vectors("x != y"),
       .bits = vectors("~ARE_NUMBERS(x, y) | (LEVEL(x) != LEVEL(y))")},

      {.name = "bitwise_and",
       .parameters = "x, y",
       .summary = "Whether both conditions hold; of integers, the bits of both",
       .symbol = "&",
       .typing = Bitwise,
       .host = on_integers([](auto x, auto y) { return x & y; }),
       .integers = vectors("x & y")},
      {.name = "bitwise_or",
       .parameters = "x, y",
       .summary = "Whether either condition holds; of integers, the bits of either",
       .symbol = "|",
       .typing = Bitwise,
       .host = on_integers([](auto x, auto y) { return x | y; }),
       .integers = vectors("x | y")},
      {.name = "bitwise_xor",
       .parameters = "x, y",
       .summary = "Whether just one condition holds; of integers, the bits of just one",
       .symbol = "^",
       .typing = Bitwise,
       .host = on_integers([](auto x, auto y) { return x ^ y; }),
       .integers = vectors("x ^ y")},
      {.name = "invert",
       .parameters = "x",
       .summary = "Whether a condition does not hold",
       .symbol = "~",
       .typing = Logical,
       .conditions = as("x ^ True")},
      {.name = "left_shift",
       .parameters = "x, y",
       .summary = "x's bits, y places up",
       .symbol = "<<",
       .typing = Shift,
       .host = on_integers([](auto x, auto y) { return shifted(x, y, true); }),
       .integers = vectors("(x << y) & BITS_OF(y < ALL(BITS))")},
      {.name = "right_shift",
       .parameters = "x, y",
       .summary = "x's bits, y places down",
       .symbol = ">>",
       .typing = Shift,
       .host = on_integers([](auto x, auto y) { return shifted(x, y, false); }),
       .integers = vectors(
           "BITS_OF(TYPED(x) >> TYPED(min(y, ALL(BITS - 1)))) & (BITS_OF(y < ALL(BITS)) | ALL(-IS_SIGNED))")},
  };
}

std::vector<Function> exact_functions() {
  return {
      {.name = "abs",
       .parameters = "x",
       .summary = "The magnitude",
       .typing = Common,
       .host = on_all([](auto x) { return x <= 0 ? decltype(x)(0) - x : x; }),
       .integers = vectors("abs(TYPED(x))"),
       .bits = vectors("SIZE(x)")},
      {.name = "sqrt",
       .parameters = "x",
       .summary = "The square root",
       .typing = Real,
       .host = on_floats([](auto x) { return std::sqrt(x); }),
       .floats = vectors("sqrt(x)"),
       .bits = unpacked("root(X, PRECISION)"),
       .divides = true},
      {.name = "square",
       .parameters = "x",
       .summary = "x * x",
       .typing = Widening,
       .integers = as("x * x"),
       .floats = as("x * x")},
      {.name = "minimum",
       .parameters = "x, y",
       .summary = "The smaller of each pair; NaN if either is",
       .typing = Common,
       .host = on_all([](auto x, auto y) { return smaller(x, y); }),
       .integers = vectors("min(TYPED(x), TYPED(y))"),
       .bits = vectors("select(y, x, IS_NAN(x) | (~IS_NAN(y) & (RANK(x) < RANK(y))))")},
      {.name = "maximum",
       .parameters = "x, y",
       .summary = "The larger of each pair; NaN if either is",
       .typing = Common,
       .host = on_all([](auto x, auto y) { return larger(x, y); }),
       .integers = vectors("max(TYPED(x), TYPED(y))"),
       .bits = vectors("select(y, x, IS_NAN(x) | (~IS_NAN(y) & (RANK(x) > RANK(y))))")},
      {.name = "clip",
       .parameters = "a, min=None, max=None",
       .summary = "a, but no less than min and no more than max",
       .special = clip},
      {.name = "where",
       .parameters = "condition, x, y",
       .summary = "x where the condition holds, and y elsewhere",
       .special = where},
      {.name = "floor",
       .parameters = "x",
       .summary = "Rounded down",
       .typing = Common,
       .host = on_floats([](auto x) { return std::floor(x); }),
       .integers = as("x"),
       .floats = vectors("floor(x)"),
       .bits = unpacked("whole(X, -1)")},
      {.name = "ceil",
       .parameters = "x",
       .summary = "Rounded up",
       .typing = Common,
       .host = on_floats([](auto x) { return std::ceil(x); }),
       .integers = as("x"),
       .floats = vectors("ceil(x)"),
       .bits = unpacked("whole(X, 1)")},
      {.name = "rint",
       .parameters = "x",
       .summary = "Rounded to the nearest whole number, with ties to even",
       .typing = Real,
       .host = on_floats([](auto x) { return std::nearbyint(x); }),
       .floats = vectors("rint(x)"),
       .bits = unpacked("whole(X, 0)")},
      {.name = "sign",
       .parameters = "x",
       .summary = "-1, 0 or 1; NaN for NaN",
       .typing = Arithmetic,
       .host = on_all([](auto x) {
         using T = decltype(x);
         return x > 0 ? T(1) : x < 0 ? -T(1) : x == 0 ? T(0) : x;
       }),
       .integers = vectors("(TYPED(x) < TYPED(ALL(0))) - (TYPED(x) > TYPED(ALL(0)))"),
       .bits = vectors("select(((x & ALL(SIGN)) | ALL(INFINITE >> 1 & INFINITE)) & BITS_OF(SIZE(x) != "
                       "ALL(0)), x, IS_NAN(x))")},
      {.name = "isnan",
       .parameters = "x",
       .summary = "Whether it is NaN",
       .typing = Test,
       .host = on_floats([](auto x) { return std::isnan(x); }),
       .integers = as("x != x"),
       .bits = vectors("IS_NAN(x)")},
      {.name = "isfinite",
       .parameters = "x",
       .summary = "Whether it is neither NaN nor infinite",
       .typing = Test,
       .host = on_floats([](auto x) { return std::isfinite(x); }),
       .integers = as("x == x"),
       .bits = vectors("SIZE(x) < ALL(INFINITE)")},

      {.name = "_truth",
       .parameters = "x",
       .typing = Test,
       .integers = as("x != 0"),
       .conditions = as("x"),
       .floats = as("x != 0")},

      // The steps of NumPy's floor division of floats.
      {.name = "_fmod",
       .parameters = "x, y",
       .typing = Common,
       .host = on_floats([](auto x, auto y) { return std::fmod(x, y); }),
       .bits = unpacked("left_over(X, Y, PRECISION)")},
      {.name = "_zero_like",
       .parameters = "x",
       .typing = Common,
       .host = on_floats([](auto x) { return std::copysign(0.0, x); }),
       .bits = vectors("x & ALL(SIGN)")},
      {.name = "_with_sign_of",
       .parameters = "x, y",
       .floats = as("where(x == 0, _zero_like(y), where((x < 0) != (y < 0), x + y, x))")},
      {.name = "_lower_quotient",
       .parameters = "x, y, rest",
       .floats = as("where((rest != 0) & ((rest < 0) != (y < 0)), (x - rest) / y - 1, (x - rest) / y)")},
      {.name = "_nearly_whole",
       .parameters = "x, y",
       .floats = as("where(x == 0, _zero_like(y), where(x - floor(x) > 0.5, floor(x) + 1, floor(x)))")},
  };
}

std::vector<Function> approximate_functions() {
  return {
      {.name = "exp",
       .parameters = "x",
       .summary = "e to the power x",
       .typing = Real,
       .host = on_floats([](auto x) { return std::exp(x); }),
       .floats = vectors("exp(x)"),
       .ulps = 3},
      {.name = "log",
       .parameters = "x",
       .summary = "The natural logarithm",
       .typing = Real,
       .host = on_floats([](auto x) { return std::log(x); }),
       .floats = vectors("log(x)"),
       .ulps = 3},
      {.name = "log2",
       .parameters = "x",
       .summary = "The logarithm to base 2",
       .typing = Real,
       .host = on_floats([](auto x) { return std::log2(x); }),
       .floats = vectors("log2(x)"),
       .ulps = 3},
      {.name = "log10",
       .parameters = "x",
       .summary = "The logarithm to base 10",
       .typing = Real,
       .host = on_floats([](auto x) { return std::log10(x); }),
       .floats = vectors("log10(x)"),
       .ulps = 3},
      {.name = "sin",
       .parameters = "x",
       .summary = "The sine, of radians",
       .typing = Real,
       .host = on_floats([](auto x) { return std::sin(x); }),
       .floats = vectors("sin(x)"),
       .ulps = 4},
      {.name = "cos",
       .parameters = "x",
       .summary = "The cosine",
       .typing = Real,
       .host = on_floats([](auto x) { return std::cos(x); }),
       .floats = vectors("cos(x)"),
       .ulps = 4},
      {.name = "tan",
       .parameters = "x",
       .summary = "The tangent",
       .typing = Real,
       .host = on_floats([](auto x) { return std::tan(x); }),
       .floats = vectors("tan(x)"),
       .ulps = 5},
      {.name = "tanh",
       .parameters = "x",
       .summary = "The hyperbolic tangent",
       .typing = Real,
       .host = on_floats([](auto x) { return std::tanh(x); }),
       .floats = vectors("tanh(x)"),
       .ulps = 5},
      {.name = "arctan2",
       .parameters = "x, y",
       .summary = "The angle whose tangent is x / y, from -pi to pi",
       .typing = Real,
       .host = on_floats([](auto x, auto y) { return std::atan2(x, y); }),
       .floats = vectors("atan2(x, y)"),
       .ulps = 6},
  };
}

std::vector<Function> views() {
  return {
      {.name = "reshape",
       .parameters = "a, shape",
       .summary = "The same elements in another shape, of which one length may be -1",
       .special = reshape},
      {.name = "len", .parameters = "a", .summary = "The length of the first axis", .special = length},
  };
}

std::vector<Function> reductions() {
  constexpr std::string_view by_axis = "a, axis=None, keepdims=False";
  constexpr std::string_view with_ddof = "a, axis=None, ddof=0, keepdims=False";
  constexpr std::string_view with_q = "a, q, axis=None, keepdims=False";
  constexpr std::string_view with_bins = "a, bins=10, range=None";
  constexpr bool skips_nans = true;
  const auto row = [](std::string_view name, std::string_view parameters, std::string_view summary,
                      const Reducer& reducer, bool skips = false, std::string_view of = {}) {
    return Function{.name = name,
                    .parameters = parameters,
                    .summary = summary,
                    .reducer = &reducer,
                    .of = of,
                    .skips_nans = skips};
  };
  return {
      row("sum", "a, axis=None, keepdims=False, exact=True",
          "The true sum, rounded once; int64 or uint64 for integers", sum_reducer),
      row("mean", by_axis, "The true mean, rounded once; float64 for integers", mean_reducer),
      row("min", by_axis, "The least element; NaN if there is one", min_reducer),
      row("max", by_axis, "The greatest element; NaN if there is one", max_reducer),
      row("argmin", by_axis, "The index of the first least element; flat, if there is no axis",
          argmin_reducer),
      row("argmax", by_axis, "The index of the first greatest element; flat, if there is no axis",
          argmax_reducer),
      row("any", by_axis, "Whether some element is not 0", any_reducer, false, "_truth(a)"),
      row("all", by_axis, "Whether no element is 0", all_reducer, false, "_truth(a)"),
      row("count_nonzero", by_axis, "How many elements are not 0", sum_reducer, false, "_truth(a)"),
      row("var", with_ddof, "The true variance, rounded once; float64 for integers", var_reducer),
      row("std", with_ddof, "The true standard deviation, rounded once; float64 for integers", std_reducer),
      row("norm", by_axis, "The true root of the sum of squares, rounded once; float64 for integers",
          norm_reducer),
      row("dot", "a, b", "The true sum of the true products of a vector, or of each row, and the vector b",
          dot_reducer),
      row("median", by_axis, "The middle element, or the mean of the middle two", quantile_reducer),
      row("quantile", with_q, "The value below which the share q of the elements lies; q may be a list",
          quantile_reducer),
      row("histogram", with_bins, "How many elements fall in each bin. NaNs are not counted.",
          histogram_reducer),
      row("histogram_bin_edges", with_bins, "The edges of a histogram's bins", edges_reducer),
      row("nansum", by_axis, "The sum, with NaNs left out", sum_reducer, false, "where(isnan(a), False, a)"),
      row("nanmean", by_axis, "The mean, with NaNs left out", mean_reducer, skips_nans),
      row("nanmin", by_axis, "The least element, with NaNs left out", min_reducer, skips_nans),
      row("nanmax", by_axis, "The greatest element, with NaNs left out", max_reducer, skips_nans),
      row("nanargmin", by_axis, "argmin, with NaNs left out", argmin_reducer, skips_nans),
      row("nanargmax", by_axis, "argmax, with NaNs left out", argmax_reducer, skips_nans),
      row("nanvar", with_ddof, "The variance, with NaNs left out", var_reducer, skips_nans),
      row("nanstd", with_ddof, "The standard deviation, with NaNs left out", std_reducer, skips_nans),
      row("nanmedian", by_axis, "The median, with NaNs left out", quantile_reducer, skips_nans),
      row("nanquantile", with_q, "Quantiles, with NaNs left out", quantile_reducer, skips_nans),
  };
}

std::vector<Function> casts() {
  std::vector<Function> rows;
  for (const DTypeFacts& facts : dtype_table) {
    rows.push_back({facts.name, "x",
                    facts.kind == 'f'
                        ? "A cast, which rounds to nearest"
                        : "A cast. Integers wrap; floats are cut towards 0 and saturate, with NaN as 0."});
    rows.back().special = [dtype = facts.dtype](std::span<const Value> arguments, Builder builder) {
      return cast(arguments[0], dtype, builder);
    };
  }
  return rows;
}

}  // namespace

std::vector<Function::Parameter> Function::parameter_list() const {
  std::vector<Parameter> list;
  for (std::string_view rest = parameters; !rest.empty();) {
    const std::string_view entry = rest.substr(0, rest.find(", "));
    const std::size_t equals = entry.find('=');
    list.push_back({std::string(entry.substr(0, equals)),
                    std::string(equals == entry.npos ? "" : entry.substr(equals + 1))});
    rest.remove_prefix(std::min(entry.size() + 2, rest.size()));
  }
  return list;
}

std::string Function::written_in_float32() const {
  std::vector<std::string> casts;
  for (const Parameter& parameter : parameter_list())
    casts.push_back(str::format("float32({})", parameter.name));
  return symbol.empty() ? str::format("{}({})", name, str::join(casts)) : str::join(casts, symbol);
}

std::span<const Function> functions() {
  static const std::vector<Function> table = [] {
    std::vector<Function> all;
    for (const auto& part :
         {operators(), exact_functions(), casts(), approximate_functions(), views(), reductions()})
      all.insert(all.end(), part.begin(), part.end());
    return all;
  }();
  return table;
}

const Function* function_named(std::string_view name) {
  const auto found = std::ranges::find(functions(), name, &Function::name);
  return found == functions().end() ? nullptr : &*found;
}

}  // namespace clserve
