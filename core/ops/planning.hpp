// Fits a call to a device: the kernel's shape, the pieces, and each piece's plan.
#pragma once

#include "ops/built_in.hpp"

namespace clserve {

KernelShape default_shape(const BuiltIn& op, DType dtype, const DeviceFacts& device);

// The same shape with another work-group size, and about as many work-items in all.
KernelShape with_local(KernelShape shape, std::uint64_t local);

// Whether the kernels can be built in this shape, and the device allows its groups.
bool is_usable(const KernelShape& shape, DType dtype, const DeviceFacts& device);

// The values worth trying for each field of a shape. Not every combination is_usable().
struct ShapeChoices {
  std::vector<std::uint64_t> local;
  std::vector<std::uint32_t> vector_bytes;
  std::vector<std::uint32_t> loads_per_step;
  std::vector<std::uint32_t> groups_per_unit;
};
ShapeChoices shape_choices(const BuiltIn& op, DType dtype, KernelShape::Access access,
                           const DeviceFacts& device);

// The elements that one plan works on.
struct Piece {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

// As few as the device's memory, 32-bit indices and a watchdog allow. Each starts on a page boundary.
std::vector<Piece> pieces_of(const BuiltInCall& call, const DeviceFacts& device);

// How a piece is spread over the device.
struct Grid {
  std::uint64_t groups = 1;
  std::uint64_t workers = 1;  // of each group: the work-items that local memory has room for
};
Grid grid_for(const BuiltInCall& call, const KernelShape& shape, std::uint64_t count,
              const DeviceFacts& device);

// Its last buffer is the output, still without a destination.
Plan plan_piece(const BuiltInCall& call, const KernelShape& shape, Piece piece, const DeviceFacts& device);

}  // namespace clserve
