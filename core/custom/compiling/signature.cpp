#include "custom/compiling/signature.hpp"

#include <algorithm>

#include "system/str.hpp"

namespace clserve::user_kernel {
namespace {

// PoCL renames whatever shares a built-in function's name: a parameter `length` becomes `_cl_length`.
std::string written_name(const std::string& reported) {
  constexpr std::string_view prefix = "_cl_";
  return reported.starts_with(prefix) ? reported.substr(prefix.size()) : reported;
}

std::string declaration_of(const Parameter& parameter) {
  constexpr std::array spaces{"", "global ", "constant ", "local "};
  // Images are reported as global, too.
  const bool is_pointer = parameter.type.find('*') != std::string::npos;
  const bool says_const = parameter.is_const && parameter.space != Parameter::Space::Constant;
  return str::format("{}{}{} {}", is_pointer ? spaces[static_cast<std::size_t>(parameter.space)] : "",
                     says_const ? "const " : "", parameter.type, parameter.name);
}

ParameterType type_of(const Parameter& parameter, const Aliases& aliases, const DeviceFacts& device) {
  using Is = ParameterType::Kind;
  const std::string name = bare_type_name(parameter.type);
  if (const auto type = built_in_type(name, device.address_bits)) return {Is::Numbers, *type};
  if (const auto alias = aliases.find(name); alias != aliases.end()) return {Is::Numbers, alias->second};
  if (name == "void") return {};
  return {name == "sampler_t" ? Is::Sampler : is_image_type(name) ? Is::Image : Is::Struct, {}, name};
}

bool takes_same_kind(const Parameter& left, const Parameter& right) {
  const auto kind = [](Parameter::Space space) {
    return space == Parameter::Space::Constant ? Parameter::Space::Global : space;
  };
  return kind(left.space) == kind(right.space);
}

}  // namespace

std::string to_string(const KernelInfo& kernel) {
  if (!kernel.parameters) return str::format("{}({} parameters)", kernel.name, kernel.parameter_count);
  std::vector<std::string> declarations;
  for (const Parameter& parameter : *kernel.parameters) declarations.push_back(declaration_of(parameter));
  return str::format("{}({})", kernel.name, str::join(declarations));
}

Problem argument_problem(const KernelInfo& kernel, std::string_view field, std::string_view cause) {
  return invalid(field, str::format("{} The kernel is {}.", cause, to_string(kernel)));
}

const KernelInfo& choose_kernel(const ProgramInfo& program, const std::string& name, std::string_view field,
                                const std::string& reference) {
  if (program.kernels.empty()) {
    throw invalid("source",
                  "The source builds, but holds no kernel. Declare one as `kernel void name(...)`.");
  }
  std::vector<std::string> names;
  for (const KernelInfo& kernel : program.kernels) names.push_back(written_name(kernel.name));
  // Only one name is removed, since `f` and `_cl_f` both appear here as `f`.
  const auto left_out = std::ranges::find(names, reference);
  if (name.empty() && names.size() > 1 && left_out != names.end()) names.erase(left_out);
  if (name.empty() && names.size() > 1) {
    throw invalid(field, str::format("The source holds several kernels: {}. Name one in `{}`.",
                                     str::join(names), field));
  }
  const auto chosen = std::ranges::find(program.kernels, name.empty() ? names[0] : name,
                                        [](const KernelInfo& kernel) { return written_name(kernel.name); });
  if (chosen == program.kernels.end()) {
    throw invalid(field, str::format("The source holds no kernel {}.{} It holds: {}.", str::quote(name),
                                     str::suggestion(str::nearest(name, names)), str::join(names)));
  }
  return *chosen;
}

void collect_alias_names(const KernelInfo& kernel, std::vector<std::string>& names) {
  if (!kernel.parameters) return;
  for (const Parameter& parameter : *kernel.parameters) {
    std::string name = bare_type_name(parameter.type);
    if (built_in_type(name, 64) || !may_be_alias(name) || std::ranges::count(names, name) != 0) continue;
    names.push_back(std::move(name));
  }
}

KernelInfo as_written(KernelInfo kernel) {
  kernel.name = written_name(kernel.name);
  if (!kernel.parameters) return kernel;
  for (Parameter& parameter : *kernel.parameters) parameter.name = written_name(parameter.name);
  return kernel;
}

Signature signature_of(const KernelInfo& kernel, const Aliases& aliases, const DeviceFacts& device) {
  Signature signature{as_written(kernel), kernel.name, std::vector<ParameterType>(kernel.parameter_count)};
  for (std::size_t i = 0; kernel.parameters && i < signature.types.size(); ++i)
    signature.types[i] = type_of(kernel.parameters->at(i), aliases, device);
  return signature;
}

void check_same_parameters(const Signature& kernel, const Signature& reference) {
  const auto& ours = kernel.kernel.parameters;
  const auto& theirs = reference.kernel.parameters;
  // A plain kernel may read as scalars what a fast one reads as vectors.
  const auto same_dtype = [](const ParameterType& left, const ParameterType& right) {
    const bool either_is_void = left == ParameterType() || right == ParameterType();
    return left.name == right.name && (either_is_void || left.value.dtype == right.value.dtype);
  };
  bool same = kernel.kernel.parameter_count == reference.kernel.parameter_count;
  for (std::size_t i = 0; same && ours && theirs && i < ours->size(); ++i) {
    const bool by_value = (*ours)[i].space == Parameter::Space::Private;
    same =
        takes_same_kind((*ours)[i], (*theirs)[i]) &&
        (by_value ? kernel.types[i] == reference.types[i] : same_dtype(kernel.types[i], reference.types[i]));
  }
  if (same) return;
  throw argument_problem(kernel.kernel, "reference",
                         str::format("The reference must have the kernel's parameters, but it is {}.",
                                     to_string(reference.kernel)));
}

}  // namespace clserve::user_kernel
