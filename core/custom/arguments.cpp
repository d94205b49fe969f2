#include "custom/arguments.hpp"

#include <algorithm>

#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

using Space = Parameter::Space;

std::string_view advice_for(Space space) {
  switch (space) {
    case Space::Private: return "a number, or a list for a vector type";
    case Space::Global: return R"(an array, {"out": N} or {"inout": ARRAY})";
    case Space::Constant: return "an array, which the kernel only reads";
    case Space::Local: break;
  }
  return R"({"local": N})";
}

bool is_lone_number(const ArraySpec& spec) {
  const auto* numerals = std::get_if<Numerals>(&spec.content);
  return numerals && numerals->shape.empty();
}

Shape shape_as_sent(const ArraySpec& spec) {
  if (const auto* numerals = std::get_if<Numerals>(&spec.content)) return numerals->shape;
  if (const auto* array = std::get_if<Array>(&spec.content)) return array->shape;
  return {std::get<Generator>(spec.content).n};
}

// Binds one argument. `parameter` and `declared` are absent as far as the driver does not report them.
class ArgumentBinder {
 public:
  ArgumentBinder(const ArgumentSpec& spec, const KernelInfo& kernel, const Parameter* parameter,
                 std::optional<ValueType> declared)
      : spec_(spec), kernel_(kernel), parameter_(parameter), declared_(declared) {}

  BoundArgument bind(const DeviceFacts& device, Budget& budget) const {
    BoundArgument bound{&spec_, role(), {dtype(), declared_ ? declared_->width : 1}};
    check_device_has(bound.type.dtype, device);
    bound.shape = spec_.data ? shape_as_sent(*spec_.data) : spec_.shape;
    if (bound.role == Role::Value) {
      bound.type.width = value_width(bound.shape);
    } else {
      check_whole_vectors(bound);
    }
    if (!spec_.data) return bound;
    Operand operand = bind_operand(*spec_.data, bound.type.dtype, budget);
    if (bound.role == Role::Value) {
      bound.value = materialize(operand, budget).block->bytes();
      bound.value.resize(bound.type.room() * size_of(bound.type.dtype));
    } else {
      bound.data = std::move(operand);
    }
    return bound;
  }

 private:
  Problem refusal(std::string_view cause) const {
    return argument_problem(kernel_, spec_.field, str::format("`{}` {}", spec_.field, cause));
  }

  Role role() const {
    const bool by_value =
        (parameter_ && parameter_->space == Space::Private) || (spec_.data && is_lone_number(*spec_.data));
    Role role = spec_.role;
    if (role == Role::Data) role = by_value ? Role::Value : Role::In;
    if (parameter_ && !fits(role, parameter_->space)) {
      throw refusal(str::format("must be {}.", advice_for(parameter_->space)));
    }
    return role;
  }

  static bool fits(Role role, Space space) {
    if (role == Role::Value) return space == Space::Private;
    if (role == Role::Local) return space == Space::Local;
    return space == Space::Global || (space == Space::Constant && role == Role::In);
  }

  DType dtype() const {
    std::optional<DType> given = spec_.dtype;
    if (!given && spec_.data) given = own_dtype(*spec_.data);
    if (!declared_) {
      if (given) return *given;
      throw refusal(parameter_ ? "needs a `dtype`, since a void pointer has none."
                               : "needs a `dtype`, since this driver does not report parameters' types.");
    }
    if (given && given != declared_->dtype) {
      throw refusal(str::format("is {0}, but its parameter takes {1}. Set `{2}.dtype` to {1}{3}.",
                                name_of(*given), name_of(declared_->dtype), spec_.field,
                                spec_.data ? " to convert it" : ""));
    }
    return declared_->dtype;
  }

  void check_device_has(DType dtype, const DeviceFacts& device) const {
    if (size_of(dtype) < 8 || (is_float(dtype) ? device.fp64 : device.int64)) return;
    throw refusal(str::format("is {}, but {} has no {}. Use a 32-bit type, or another `device`.",
                              name_of(dtype), device.name, is_float(dtype) ? "fp64" : "64-bit integers"));
  }

  std::uint32_t value_width(const Shape& shape) const {
    const std::uint64_t count = count_of(shape);
    if (!declared_) {
      if (shape.size() <= 1 && std::ranges::count(vector_widths, count) != 0) return count;
      throw refusal("must be a number, or a list of 2, 3, 4, 8 or 16 for a vector type.");
    }
    if (declared_->width == 1) {
      if (shape.empty()) return 1;
      throw refusal("must be one number, not an array.");
    }
    if (shape.size() == 1 && (count == declared_->width || count == declared_->room()))
      return declared_->width;
    throw refusal(
        str::format("must be a list of {} numbers, for a {}.", declared_->width, opencl_name(*declared_)));
  }

  void check_whole_vectors(const BoundArgument& bound) const {
    const ValueType type = bound.type;
    const std::uint64_t count = count_of(bound.shape);
    if (bound.role == Role::Local && count == 0) throw refusal("must hold at least one element.");
    const bool packs_triples = type.width == 3 && bound.shape.size() > 1 && bound.shape.back() == 3;
    if (count % type.room() == 0 && !packs_triples) return;
    throw refusal(str::format("has the shape {}. Sizes count scalars, and each {} takes the room of {}.",
                              clserve::to_string(bound.shape), opencl_name(type), type.room()));
  }

  const ArgumentSpec& spec_;
  const KernelInfo& kernel_;
  const Parameter* parameter_;
  std::optional<ValueType> declared_;
};

std::vector<const ArgumentSpec*> match_by_position(const KernelRequest& request, const KernelInfo& kernel) {
  if (request.args.size() != kernel.parameter_count) {
    throw argument_problem(
        kernel, "args",
        str::format("`args` must list one entry for each parameter, {} in all, but it has {}.",
                    kernel.parameter_count, request.args.size()));
  }
  std::vector<const ArgumentSpec*> matched;
  matched.reserve(request.args.size());
  for (const ArgumentSpec& spec : request.args) matched.push_back(&spec);
  return matched;
}

std::vector<const ArgumentSpec*> match_by_name(const KernelRequest& request, const KernelInfo& kernel) {
  if (!kernel.parameters && kernel.parameter_count > 0) {
    throw argument_problem(kernel, "args",
                           "This driver does not report parameters' names. Send `args` as a list in their "
                           R"(order, each with its dtype: [{"in":[1,2],"dtype":"float32"},)"
                           R"({"out":2,"dtype":"float32"},{"value":2,"dtype":"uint32"}].)");
  }
  const std::vector<Parameter> parameters = kernel.parameters.value_or(std::vector<Parameter>());
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const Parameter& parameter : parameters) names.push_back(parameter.name);

  std::vector<const ArgumentSpec*> matched(names.size());
  for (const ArgumentSpec& spec : request.args) {
    const auto name = std::ranges::find(names, spec.name);
    if (name == names.end()) {
      const std::string advice =
          names.empty() ? " Leave it out." : str::suggestion(str::nearest(spec.name, names));
      throw argument_problem(kernel, spec.field,
                             str::format("There is no parameter {}.{}", str::quote(spec.name), advice));
    }
    matched[name - names.begin()] = &spec;
  }
  for (std::size_t i = 0; i < matched.size(); ++i) {
    if (matched[i]) continue;
    throw argument_problem(
        kernel, "args." + names[i],
        str::format("`args.{}` is missing: give {}.", names[i], advice_for(parameters[i].space)));
  }
  return matched;
}

}  // namespace

Arguments bind_arguments(const KernelRequest& request, const Signature& signature, const DeviceFacts& device,
                         Budget& budget) {
  const KernelInfo& kernel = signature.kernel;
  const auto specs = request.positional ? match_by_position(request, kernel) : match_by_name(request, kernel);
  Arguments arguments;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const ArgumentBinder binder(*specs[i], kernel, kernel.parameters ? &(*kernel.parameters)[i] : nullptr,
                                kernel.parameters ? signature.types[i] : std::nullopt);
    arguments.push_back(binder.bind(device, budget));
  }
  return arguments;
}

}  // namespace clserve::user_kernel
