// A kernel job's buffers, on their way to the device and back.
#pragma once

#include "model/device.hpp"
#include "model/plan.hpp"
#include "model/requests/kernel_request.hpp"
#include "operands/operand.hpp"

namespace clserve::user_kernel {

struct Built;

struct JobBuffer {
  const ArgumentSpec* spec = nullptr;
  DType dtype = DType::Float32;
  Shape shape;                  // in scalars
  std::optional<Operand> data;  // what it starts as, if not zeros
  std::optional<Image> image;
  std::string struct_type;  // if it holds structs, as bytes
  bool is_output = false;
  bool is_written = true;  // as far as can be told

  bool lacks_alpha() const { return image && shape.size() == 3 && shape[2] == 3; }
  Shape shape_on_device() const { return lacks_alpha() ? Shape{shape[0], shape[1], 4} : shape; }
  std::uint64_t bytes() const { return bytes_of(dtype, shape_on_device()); }
};

struct RunOptions {
  std::uint32_t repeat = 0;  // as in Plan
  enum class Wanted { All, Stored, None };
  Wanted wanted = Wanted::All;  // of the outputs; the others get no blocks
  bool over_ones = false;       // each `out` starts as ones
};

// What the buffer holds before the first launch.
Operand start_of(const JobBuffer& buffer, bool over_ones, Budget& budget);

// An untrusted plan with the program and these buffers, each at its own index.
Plan plan_with(const Built& built, const std::vector<JobBuffer>& buffers, const RunOptions& options);

// Where an output's content goes, if it is wanted.
std::optional<Buffer::Destination> destination_for(const JobBuffer& buffer, const RunOptions& options,
                                                   Budget& budget);
Output output_of(const JobBuffer& buffer, const std::optional<Buffer::Destination>& filled, Budget& budget);

}  // namespace clserve::user_kernel
