#include "lower/buffers.hpp"

#include <bit>

#include "lower/sources.hpp"
#include "model/problem.hpp"
#include "operands/float_range.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

void generate_on_device(const Sequence& sequence, DType dtype, std::uint64_t first, std::uint64_t count,
                        BufferArgument out, Plan& plan, const DeviceFacts& device) {
  const auto word = [](std::uint64_t bits) { return by_value(static_cast<std::uint32_t>(bits)); };
  const auto wide = [&](std::uint64_t bits) { return wide_argument(bits, dtype); };
  const auto launch = [&](std::string_view file, std::string kernel, DType as, std::vector<Argument> rest) {
    const std::uint32_t program =
        plan.add(Program{kernel_text({"dtype.cl"}) + dtype_context(as, device) + kernel_text({file})});
    plan.generators.push_back(fill_launch(program, std::move(kernel), out, count, std::move(rest), device));
  };

  if (sequence.kind == Generator::Kind::Random) {
    launch("generators/random.cl", "random_values", dtype,
           {word(first), word(first >> 32), word(sequence.start), word(sequence.start >> 32)});
  } else if (sequence.is_float_range(dtype)) {
    const FloatRange range(dtype, sequence.start, sequence.step);
    launch("generators/float_range.cl", "float_range", dtype,
           {wide(range.element(first)), by_value(range.fixed_element(first)), by_value(range.fixed_step()),
            by_value(std::int32_t{range.position()})});
  } else {
    launch("generators/progression.cl", "progression", bits_dtype(dtype),
           {wide(sequence.start + first * sequence.step), wide(sequence.step)});
  }
}

}  // namespace

Launch fill_launch(std::uint32_t program, std::string kernel, BufferArgument out, std::uint64_t count,
                   std::vector<Argument> rest, const DeviceFacts& device) {
  rest.insert(rest.begin(), {out, by_value(static_cast<std::uint32_t>(count))});
  rest.emplace_back(TallyArgument{});
  const std::uint64_t local = std::bit_floor(modest_local(256, device));
  return {.program = program,
          .kernel = std::move(kernel),
          .arguments = std::move(rest),
          .global = {divide_rounding_up(count, local) * local},
          .local = {local},
          .local_may_shrink = true};
}

BufferArgument add_to_plan(Plan& plan, const Operand& operand, std::uint64_t first, std::uint64_t count,
                           const DeviceFacts& device) {
  const std::uint64_t size = size_of(operand.dtype);
  Buffer buffer{.bytes = count * size, .field = operand.field};
  if (const auto* block = std::get_if<BlockPtr>(&operand.content)) {
    if (count > 0) buffer.source = {*block, first * size, operand.lasting};
    return plan.add(std::move(buffer));
  }
  if (const auto* resident = std::get_if<Resident>(&operand.content)) {
    buffer.held = {resident->buffer, first * size};
    return plan.add(std::move(buffer));
  }
  if (count > most_elements_per_launch) {
    throw invalid(operand.field,
                  str::format("{} is generated with {} elements, but one buffer is filled with at "
                              "most {}. Ask for fewer.",
                              operand.field, count, most_elements_per_launch));
  }
  const BufferArgument out = plan.add(std::move(buffer));
  if (count > 0) {
    generate_on_device(std::get<Sequence>(operand.content), operand.dtype, first, count, out, plan, device);
  }
  return out;
}

}  // namespace clserve
