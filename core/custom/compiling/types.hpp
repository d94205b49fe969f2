// From the names that a driver reports for parameters' types, to dtypes.
#pragma once

#include <map>

#include "model/numbers/dtype.hpp"
#include "model/programs/program.hpp"

namespace clserve::user_kernel {

// A scalar or vector type.
struct ValueType {
  DType dtype = DType::Float32;
  std::uint32_t width = 1;

  // In scalars.
  std::uint32_t room() const { return width == 3 ? 4 : width; }
  bool operator==(const ValueType&) const = default;
};

inline constexpr std::array<std::uint32_t, 6> vector_widths{1, 2, 3, 4, 8, 16};

// "float4"
std::string opencl_name(ValueType type);

// The name without qualifiers and stars: "const __global unsigned int *" gives "uint".
std::string bare_type_name(std::string_view reported);

// The type behind a bare name that OpenCL C itself defines.
std::optional<ValueType> built_in_type(std::string_view name, std::uint32_t address_bits);

bool is_image_type(std::string_view name);

// Whether a bare name that is not built in could still stand for a scalar or vector.
bool may_be_alias(std::string_view name);

// Only the compiler knows what a typedef means, after every macro and #if. The probe is the program
// with one empty kernel added for each name, whose required work-group size spells the type. It is
// built, and never run.
Program type_probe(const Program& program, const std::vector<std::string>& names);

// Those of the names that stand for a scalar or vector.
using Aliases = std::map<std::string, ValueType>;
Aliases read_type_probe(const ProgramInfo& probe, const std::vector<std::string>& names);

}  // namespace clserve::user_kernel
