#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/host.hpp"
#include "graph/value.hpp"

namespace clserve {

// Which dtype a function computes in, and gives.
enum class Typing {
  Common,      // its arguments' common one
  Arithmetic,  // likewise, but not conditions
  Widening,    // likewise, with conditions as int8
  Real,        // the smallest float that holds them
  Quotient,    // float64 for integers
  Test,        // it gives a condition
  Bitwise,     // not floats
  Shift,       // not floats, and conditions as int8
  Logical,     // only conditions
};

// How a function is worked out for one kind of dtype.
struct Recipe {
  enum class Form {
    None,
    Vectors,     // OpenCL C on the vectors x and y; see kernels/math/bits.cl
    Lanes,       // OpenCL C on the single elements x and y
    Unpacked,    // OpenCL C on the single elements X and Y of kernels/math/unpacked.cl
    Expression,  // in terms of other functions
  };
  Form form = Form::None;
  std::string_view text;
  std::string_view file;  // of kernels/math/, for what the text calls

  explicit operator bool() const { return form != Form::None; }
};

struct Function {
  std::string_view name;        // one that starts with _ is a helper of others, and hidden
  std::string_view parameters;  // "a, exact=True"
  std::string_view summary;
  std::string_view symbol;  // of its operator

  // An element-wise function. float16 is computed in float32.
  Typing typing = Typing::Common;
  HostCode host;
  Recipe integers;    // on their bits, as unsigned
  Recipe conditions;  // if not as for integers
  Recipe floats;      // on the device's own floats
  // In integer arithmetic on floats' bits. It serves where the device's floats do not keep to IEEE 754, and
  // on every device if there is no `floats`.
  Recipe bits;
  bool divides = false;  // or takes a root: in float32, some devices round only those two wrongly
  int ulps = 0;          // of an approximate function: OpenCL's bound

  // Or a reduction. Its parameters that have a default go by keyword.
  const Reducer* reducer = nullptr;
  std::string_view of;  // what is reduced, as an expression, if not `a` itself
  bool skips_nans = false;

  // Or a function with rules of its own, which gets one value for each parameter. If the row is element-wise
  // too, this is tried first, and gives None to leave the call to the recipes.
  std::function<Value(std::span<const Value>, Builder)> special;

  bool is_approximate() const { return ulps > 0; }
  bool is_hidden() const { return name.starts_with('_'); }

  struct Parameter {
    std::string name;
    std::string fallback;  // an expression; empty if it must be given
  };
  std::vector<Parameter> parameter_list() const;
  // For advice: "arctan2(float32(x), float32(y))"
  std::string written_in_float32() const;
};

// The table of all functions, operators and reductions.
std::span<const Function> functions();
// Null if there is none.
const Function* function_named(std::string_view name);

}  // namespace clserve
