// An array of a request, once its dtype is known.
#pragma once

#include <variant>

#include "model/outcome.hpp"
#include "operands/sequence.hpp"

namespace clserve {

// A buffer that a job with steps holds on its device.
struct Resident {
  std::uint32_t buffer = 0;
  std::function<BlockPtr(std::uint64_t offset, std::uint64_t bytes)> download;
};

struct Operand {
  std::string field;
  DType dtype = DType::Float32;
  Shape shape;
  std::variant<BlockPtr, Sequence, Resident> content;
  bool lasting = false;  // its block will be read again, so a device should keep its copy
  Columns columns;

  std::uint64_t count() const { return count_of(shape); }
};

// The dtype that the array brings with it; lists, text and generators have none unless it is given.
std::optional<DType> own_dtype(const ArraySpec& spec);

// The dtype that the array takes when nothing else has a say.
DType natural_dtype(const ArraySpec& spec);

Shape shape_as_sent(const ArraySpec& spec);
const Columns& columns_of(const ArraySpec& spec);

// Converts to `dtype`; throws invalid, naming the element that does not fit.
Operand bind_operand(const ArraySpec& spec, DType dtype, Budget& budget);

// The operand's values on the host.
Array materialize(const Operand& operand, Budget& budget);

}  // namespace clserve
