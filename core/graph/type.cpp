#include "graph/type.hpp"

#include "model/numbers/element.hpp"
#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve {

Type promoted(Type left, Type right) {
  if (left.condition || right.condition) return left.condition ? right : left;
  return {common_dtype(left.dtype, right.dtype)};
}

Type promoted(Type array, const Number& number) {
  if (std::holds_alternative<double>(number)) return is_float(array.dtype) ? array : Type{DType::Float64};
  return array.condition && std::holds_alternative<Integer>(number) ? Type{DType::Int64} : array;
}

bool always_fits(DType from, DType to) {
  return promoted(Type{from}, Type{to}).dtype == to || (!is_float(from) && to == DType::Float32);
}

Type type_of(const Number& number) {
  if (std::holds_alternative<bool>(number)) return condition_type;
  const auto* integer = std::get_if<Integer>(&number);
  if (!integer) return {DType::Float64};
  for (const DType dtype : {DType::Int64, DType::UInt64}) {
    if (integer->to_bits(dtype)) return {dtype};
  }
  throw invalid("", str::format("The number, {}, fits no integer dtype. Multiply it by 1.0 for a float.",
                                integer->to_string()));
}

Integer integer_of(const Number& number) {
  const bool* truth = std::get_if<bool>(&number);
  return truth ? Integer(*truth) : std::get<Integer>(number);
}

double double_of(const Number& number) {
  if (const double* real = std::get_if<double>(&number)) return *real;
  const double real = integer_of(number).to_double();
  if (std::isinf(real))
    throw invalid("", "This integer is too large for any float. For an infinity, write inf.");
  return real;
}

std::uint64_t bits_of(const Number& number, DType dtype) {
  if (is_float(dtype)) return bits_of(dtype, double_of(number));
  const Integer integer = integer_of(number);
  if (const auto bits = integer.to_bits(dtype)) return *bits;
  const bool fits_int64 = integer.to_bits(DType::Int64).has_value();
  throw invalid(
      "", str::format(
              "The number {} does not fit {}, and a number takes the dtype of the array that it meets. {}",
              integer.to_string(), name_of(dtype),
              fits_int64 && size_of(dtype) < 8 ? "Widen the array first, as in int64(x)."
                                               : "Cast the array first, as in float64(x)."));
}

}  // namespace clserve
