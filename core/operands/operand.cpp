#include "operands/operand.hpp"

#include "formats/convert.hpp"
#include "formats/text/numerals.hpp"
#include "model/numbers/element.hpp"

namespace clserve {

std::optional<DType> own_dtype(const ArraySpec& spec) {
  if (spec.dtype) return spec.dtype;
  if (const auto* array = std::get_if<Array>(&spec.content)) return array->dtype;
  return std::nullopt;
}

DType natural_dtype(const ArraySpec& spec) {
  if (const auto own = own_dtype(spec)) return *own;
  const auto* numerals = std::get_if<Numerals>(&spec.content);
  if (!numerals || count_of(numerals->shape) == 0) return DType::Float32;
  return numerals->all_integers ? DType::Int64 : DType::Float64;
}

Shape shape_as_sent(const ArraySpec& spec) {
  if (const auto* numerals = std::get_if<Numerals>(&spec.content)) return numerals->shape;
  if (const auto* array = std::get_if<Array>(&spec.content)) return array->shape;
  return {std::get<Generator>(spec.content).n};
}

const Columns& columns_of(const ArraySpec& spec) {
  static const Columns none;
  if (const auto* array = std::get_if<Array>(&spec.content)) return array->columns;
  const auto* numerals = std::get_if<Numerals>(&spec.content);
  return numerals ? numerals->columns : none;
}

Operand bind_operand(const ArraySpec& spec, DType dtype, Budget& budget) {
  if (const auto* generator = std::get_if<Generator>(&spec.content)) {
    return {spec.field, dtype, {generator->n}, bind_sequence(*generator, dtype, spec.field)};
  }
  // An array with a dtype beside it is of that dtype first.
  const DType declared = spec.dtype.value_or(dtype);
  const auto* given = std::get_if<Array>(&spec.content);
  const Array own = given ? convert(*given, declared, spec.field, budget)
                          : to_array(std::get<Numerals>(spec.content), declared, spec.field, budget);
  Array array = convert(own, dtype, spec.field, budget);
  const bool stored = given && spec.stored && array.block == given->block;
  return {
      spec.field, dtype, std::move(array.shape), std::move(array.block), stored, std::move(array.columns)};
}

Array materialize(const Operand& operand, Budget& budget) {
  if (const auto* block = std::get_if<BlockPtr>(&operand.content))
    return {operand.dtype, operand.shape, *block, operand.columns};
  if (const auto* resident = std::get_if<Resident>(&operand.content))
    return {operand.dtype, operand.shape, resident->download(0, bytes_of(operand.dtype, operand.shape))};
  const auto block = Block::create(budget, bytes_of(operand.dtype, operand.shape));
  block->prefault(0, block->size());
  const auto element = elements_of(std::get<Sequence>(operand.content), operand.dtype);
  for (std::uint64_t i = 0, count = operand.count(); i < count; ++i)
    write_element(operand.dtype, block->data(), i, element(i));
  return {operand.dtype, operand.shape, block};
}

}  // namespace clserve
