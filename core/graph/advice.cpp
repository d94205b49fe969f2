#include "graph/advice.hpp"

#include <algorithm>
#include <map>

#include "graph/functions.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

using Table = std::map<std::string_view, std::string_view>;

std::string_view look_up(const Table& table, std::string_view key) {
  const auto found = table.find(key);
  return found == table.end() ? std::string_view() : found->second;
}

std::string_view in_place_of(std::string_view function) {
  static const Table table{
      {"absolute", "abs(x)"},
      {"fabs", "abs(x)"},
      {"amax", "max(x)"},
      {"amin", "min(x)"},
      {"average", "mean(x)"},
      {"avg", "mean(x)"},
      {"pow", "x**y"},
      {"mod", "x % y"},
      {"ln", "log(x)"},
      {"atan2", "arctan2(x, y)"},
      {"arctan", "arctan2(x, 1)"},
      {"atan", "arctan2(x, 1)"},
      {"round", "rint(x), or rint(x * 100) / 100 for two decimals"},
      {"trunc", "where(x < 0, ceil(x), floor(x))"},
      {"isinf", "abs(x) == inf"},
      {"hypot", "sqrt(float64(x)**2 + float64(y)**2)"},
      {"exp2", "2.0**x"},
      {"reciprocal", "1 / x"},
      {"logical_and", "(x != 0) & (y != 0)"},
      {"logical_or", "(x != 0) | (y != 0)"},
      {"logical_not", "x == 0"},
      {"diff", "x[..., 1:] - x[..., :-1]"},
      {"ptp", "max(x) - min(x)"},
      {"transpose", "x.T, which reverses all the axes"},
      {"flip", "x[::-1], for the first axis"},
      {"ravel", "reshape(x, -1)"},
      {"flatten", "reshape(x, -1)"},
      {"outer", "reshape(x, (-1, 1)) * reshape(y, -1)"},
      {"size", "x.size"},
      {"shape", "x.shape"},
      {"nan_to_num", "where(isnan(x), 0, x), for NaNs"},
      {"astype", "the dtype's name, as in float32(x)"},
      {"float", "float64(x) or float32(x)"},
      {"int", "int64(x) or int32(x)"},
      {"bool", "x != 0"},
      {"array", "the list alone, as in [1, 2, 3]"},
      {"arange", R"(an array in args: {"generate": "range", "n": N})"},
      {"count", "x.size, or count_nonzero(x > 0) for a condition"},
      {"percentile", "quantile(x, 0.95), with q from 0 to 1"},
      {"nanpercentile", "nanquantile(x, 0.95), with q from 0 to 1"},
      {"stdev", "std(x, ddof=1)"},
      {"variance", "var(x)"},
      {"inner", "dot(x, y)"},
      {"vdot", "dot(reshape(x, -1), reshape(y, -1))"},
      {"matmul", "dot(x, y), if y is a vector"},
      {"cov", "sum((x - mean(x)) * (y - mean(y))) / (x.size - 1), for two vectors"},
      {"corrcoef", "mean((x - mean(x)) * (y - mean(y))) / (std(x) * std(y)), for two vectors"},
      {"bincount", "histogram(x, bins=N, range=(0, N))"},
  };
  return look_up(table, function);
}

}  // namespace

std::string advice_on_function(std::string_view name) {
  const std::string missing = str::format("There is no function {}.", str::quote(name));
  if (!in_place_of(name).empty()) return str::format("{} Write {}.", missing, in_place_of(name));
  // A name that is one letter off is mostly another function: sort is no sqrt, and cosh no cos.
  const std::string letters = str::lowercase(name);
  std::vector<std::string> names;
  for (const Function& function : functions()) {
    if (!function.is_hidden() && std::ranges::is_permutation(letters, function.name))
      names.emplace_back(function.name);
  }
  return str::format("{}{} GET /v1/ops lists the functions; for anything else, write a kernel.", missing,
                     str::suggestion(str::nearest(name, names)));
}

std::string advice_on_attribute(std::string_view name, bool is_called, bool has_arguments) {
  const Function* function = function_named(name);
  if (function && !function->is_hidden()) {
    return str::format("Arrays have no methods here. Write {}(x{}).", name,
                       name == "reshape" ? ", shape"
                       : has_arguments   ? ", ..."
                                         : "");
  }
  if (is_called) return "Arrays have no methods here. " + advice_on_function(name);
  return str::format(
      "An array has no {}, but only T, shape, size and ndim. To use a stored array whose name has a dot "
      R"(or a dash, name it in args: {{"x": {{"array": "NAME"}}}}.)",
      str::quote(name));
}

std::string advice_on_numpy_name(std::string_view name) {
  const Function* function = function_named(name);
  if (function && !function->is_hidden())
    return str::format("np.{0} is a function. Call it: {0}({1}).", name, function->parameters);
  return str::format(
      "There is no {}. The constants are pi, nan, inf and newaxis, and e is exp(1). GET /v1/ops lists the "
      "functions.",
      str::quote(str::format("np.{}", name)));
}

std::string_view advice_on_word(std::string_view word) {
  constexpr std::string_view both = "Write &, with each comparison in parentheses: (a > 0) & (b > 0).";
  constexpr std::string_view either = "Write |, with each comparison in parentheses: (a > 0) | (b > 0).";
  constexpr std::string_view neither = "Write ~, with the comparison in parentheses: ~(a > 0).";
  constexpr std::string_view choice = "Write where(condition, x, y).";
  constexpr std::string_view several =
      R"x(For several results, make expr an object of named expressions: {"low": "min(x)", "high": "max(x)"}.)x";
  static const Table table{
      {"and", both},
      {"&&", both},
      {"or", either},
      {"||", either},
      {"not", neither},
      {"!", neither},
      {"if", choice},
      {"?", choice},
      {"=", "To compare, write ==. To keep the result under a name, set store."},
      {";", several},
      {",", several},
      {"@", "Write dot(a, b), if b is a vector."},
      {"is", "Write ==, or isnan(x)."},
      {"in", "Write (x == 1) | (x == 2)."},
      {"for", "A function works on every element already."},
      {"lambda", "Write the expression itself."},
  };
  return look_up(table, word);
}

}  // namespace clserve
