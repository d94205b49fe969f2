#include "lower/formula.hpp"

#include <set>

#include "graph/functions.hpp"
#include "lower/sources.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

using Term = Pass::Term;

bool computes_natively(const Function& function, DType dtype, const DeviceFacts& device) {
  if (!is_float(dtype) || !function.floats) return false;
  const bool falls_short = function.divides && dtype == DType::Float32 && !device.float32_exact_division;
  return function.is_approximate() || (has_native_floats(dtype, device) && !falls_short);
}

const Recipe& recipe_on(const DeviceFacts& device, const Function& function, DType dtype) {
  if (computes_natively(function, dtype, device)) return function.floats;
  return is_float(dtype) ? function.bits : function.integers;
}

// Flushed denormals matter only between float32 and float64.
bool casts_natively(DType from, DType to, const DeviceFacts& device) {
  if (from == DType::Float64 && to == DType::Float16) return false;
  if (from == DType::Float64 || to == DType::Float64)
    return device.fp64 &&
           ((from != DType::Float32 && to != DType::Float32) || has_native_floats(DType::Float32, device));
  return (!is_float(from) && !is_float(to)) || !device.embedded;
}

std::string native_cast(DType from, DType to) {
  if (from == DType::Float16) return "return BITS_OF(VECTOR(vload_half)(0, (const half*)&x));";
  if (to == DType::Float16)
    return "Vector y; JOIN(VECTOR(vstore_half), _rte)(AS_VECTOR(float, x), 0, (half*)&y); return y;";
  // NVIDIA makes no 0 of a float64's NaN.
  if (is_float(from) && !is_float(to)) {
    return str::format(
        "const VECTOR({0}) real = AS_VECTOR({0}, x); return BITS_OF(JOIN(JOIN(convert_, VECTOR(TYPE)), "
        "_sat)(select(real, (VECTOR({0}))0, real != real)));",
        facts_of(from).opencl_name);
  }
  return str::format("return BITS_OF(CONVERT_VECTOR({}, AS_VECTOR({}, x)));",
                     is_float(to) ? "REAL" : "UNSIGNED", facts_of(from).opencl_name);
}

class FormulaWriter {
 public:
  FormulaWriter(const Pass& pass, const DeviceFacts& device) : pass_(pass), device_(device) {}

  FormulaCode write() {
    std::size_t numbers = 0;
    for (std::size_t index = 0; index < pass_.terms.size(); ++index) {
      const Term& term = pass_.terms[index];
      const std::string type = str::format("VECTOR({})", bits_type(term.dtype));
      const std::string value = term.kind == Node::Kind::Constant
                                    ? str::format("({})({})number{}", type, bits_type(term.dtype), numbers++)
                                    : value_of(term);
      code_.steps += str::format("  const {} t{} = {};\n", type, index, value);
    }
    return std::move(code_);
  }

 private:
  DType input_dtype(const Term& term) const { return pass_.terms[term.inputs.front()].dtype; }

  std::string value_of(const Term& term) {
    if (term.kind == Node::Kind::Load) return str::format("x{}", term.value);
    if (term.kind == Node::Kind::Select) {
      return str::format("select(t{2}, t{1}, CONVERT_VECTOR({3}, t{0}) != ({3})0)", term.inputs[0],
                         term.inputs[1], term.inputs[2], bits_type(term.dtype));
    }
    std::vector<std::string> inputs;
    inputs.reserve(term.inputs.size());
    for (const std::size_t input : term.inputs) inputs.push_back(str::format("t{}", input));
    return str::format("{}({})",
                       term.function ? define_function(term) : define_cast(input_dtype(term), term.dtype),
                       str::join(inputs));
  }

  std::string define_function(const Term& term) {
    const Function& function = *term.function;
    DType dtype = input_dtype(term);
    const Recipe& recipe = recipe_on(device_, function, dtype);
    // Where the sign makes no difference, both dtypes share a program.
    if (is_signed(dtype) && recipe.form == Recipe::Form::Vectors &&
        recipe.text.find("TYPED") == recipe.text.npos)
      dtype = bits_dtype(dtype);
    std::string name = str::format("do_{}_{}", function.name, suffix_of(dtype));
    if (!defined_.insert(name).second) return name;

    const bool is_binary = term.inputs.size() == 2;
    include("bits.cl");
    if (!recipe.file.empty()) include_for(dtype, recipe.file);
    if (recipe.form == Recipe::Form::Unpacked) include_packing(dtype);
    set_dtype(dtype);
    if (recipe.form != Recipe::Form::Vectors) {
      const std::string body =
          recipe.form == Recipe::Form::Lanes
              ? str::format("return {};", recipe.text)
              : str::format("const Unpacked X = OWN(unpack)(x){};\n  return OWN(pack)({});",
                            is_binary ? ", Y = OWN(unpack)(y)" : "", recipe.text);
      define_by_lanes(name, dtype, is_binary, body);
      return name;
    }
    const bool native = computes_natively(function, dtype, device_);
    if (native && function.divides && dtype == DType::Float32)
      code_.options = " -cl-fp32-correctly-rounded-divide-sqrt";
    const bool tests = function.typing == Typing::Test;
    const char* as = native ? "REAL" : "UNSIGNED";
    code_.functions += str::format(
        "VECTOR({}) {}(Vector first{}) {{\n  const VECTOR({}) x = AS_VECTOR({}, first){};\n  return "
        "{};\n}}\n",
        tests ? "uchar" : "UNSIGNED", name, is_binary ? ", Vector second" : "", as, as,
        is_binary ? str::format(", y = AS_VECTOR({}, second)", as) : "",
        tests ? str::format("CONVERT_VECTOR(uchar, ({}) & (SIGNED)1)", recipe.text)
              : str::format("BITS_OF(({}))", recipe.text));
    return name;
  }

  std::string define_cast(DType from, DType to) {
    std::string name = str::format("cast_{}_{}", suffix_of(from), suffix_of(to));
    if (!defined_.insert(name).second) return name;
    include("bits.cl");
    if (casts_natively(from, to, device_)) {
      if (from == DType::Float64) set_dtype(from);  // which enables it
      set_dtype(to);
      code_.functions +=
          str::format("Vector {}(VECTOR({}) x) {{ {} }}\n", name, bits_type(from), native_cast(from, to));
    } else {
      include_packing(from);
      include_packing(to);
      set_dtype(to);
      define_by_lanes(name, from, false, str::format("return OWN(pack)(unpack_{}(x));", suffix_of(from)));
    }
    return name;
  }

  // A loop, so that the compiler need not make a copy of long code for each lane.
  void define_by_lanes(const std::string& name, DType of, bool is_binary, const std::string& body) {
    code_.functions += str::format(
        "Bits {0}_lane({1} x, {1} y) {{\n  {2}\n}}\n"
        "Vector {0}(VECTOR({1}) first{3}) {{\n"
        "  const LANES_OF({1}) x = {{first}}, y = {{{4}}};\n"
        "  Lanes result;\n"
        "  FOR_EACH_LANE(lane) result.lane[lane] = {0}_lane(x.lane[lane], y.lane[lane]);\n"
        "  return result.all;\n}}\n",
        name, bits_type(of), body, is_binary ? ", Vector second" : "", is_binary ? "second" : "first");
  }

  void include_packing(DType dtype) {
    if (!defined_.contains("unpacked.cl")) {
      const bool wide =
          std::ranges::any_of(pass_.terms, [](const Term& term) { return size_of(term.dtype) == 8; });
      code_.functions += str::format("typedef {} Digits;\n", wide ? "ulong" : "uint");
    }
    include("unpacked.cl");
    include_for(dtype, "pack.cl");
  }

  void include(std::string_view file, const std::string& variant = {}) {
    if (defined_.insert(std::string(file) + variant).second)
      code_.functions += kernel_text({str::format("math/{}", file)});
  }

  void include_for(DType dtype, std::string_view file) {
    set_dtype(dtype);
    include(file, suffix_of(dtype));
  }

  void set_dtype(DType dtype) {
    if (std::exchange(dtype_, dtype) != dtype) code_.functions += dtype_context(dtype, device_);
  }

  const Pass& pass_;
  const DeviceFacts& device_;
  FormulaCode code_;
  std::set<std::string> defined_;
  std::optional<DType> dtype_;
};

}  // namespace

FormulaCode code_of_formula(const Pass& pass, const DeviceFacts& device) {
  return FormulaWriter(pass, device).write();
}

std::uint64_t cost_of_formula(const Pass& pass, const DeviceFacts& device) {
  std::uint64_t total = 0;
  for (const Term& term : pass.terms) {
    const DType of = term.inputs.empty() ? term.dtype : pass.terms[term.inputs.front()].dtype;
    std::uint64_t cost = term.kind == Node::Kind::Cast && !casts_natively(of, term.dtype, device) ? 60 : 1;
    if (term.function) {
      const Recipe& recipe = recipe_on(device, *term.function, of);
      if (Pass::is_approximate(term) || !recipe.file.empty()) cost = 40;
      if (recipe.form == Recipe::Form::Unpacked) cost = term.function->divides ? 400 : 100;
    }
    total += term.kind == Node::Kind::Constant ? 0 : cost;
  }
  return std::max<std::uint64_t>(total, 1);
}

std::string_view bits_type(DType dtype) { return facts_of(bits_dtype(dtype)).opencl_name; }

}  // namespace clserve
