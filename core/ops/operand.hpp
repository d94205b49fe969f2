// An array of a request, once its dtype is known.
#pragma once

#include <variant>

#include "model/device.hpp"
#include "model/outcome.hpp"
#include "model/plan.hpp"
#include "ops/sequence.hpp"

namespace clserve {

// Kernels index with 32 bits, and need room to step past the end.
inline constexpr std::uint64_t most_elements_per_launch = std::uint64_t{1} << 31;

struct Operand {
  std::string field;
  DType dtype = DType::Float32;
  Shape shape;
  std::variant<BlockPtr, Sequence> content;
  bool stored = false;  // its block outlives the job

  std::uint64_t count() const { return count_of(shape); }
};

// The dtype that the array brings with it; lists, text and generators have none unless it is given.
std::optional<DType> own_dtype(const ArraySpec& spec);

// The dtype that the array takes when nothing else has a say.
DType natural_dtype(const ArraySpec& spec);

// Converts to `dtype`; throws invalid, naming the element that does not fit.
Operand bind_operand(const ArraySpec& spec, DType dtype, Budget& budget);

// Adds a buffer with `count` elements from `first` on, and the launch that generates them if need be.
BufferArgument add_to_plan(Plan& plan, const Operand& operand, std::uint64_t first, std::uint64_t count,
                           const DeviceFacts& device);

// The operand's values on the host.
Array materialize(const Operand& operand, Budget& budget);

}  // namespace clserve
