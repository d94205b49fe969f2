#include "ops/planning.hpp"

#include <algorithm>
#include <bit>

#include "ops/sources.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
// Bounds what the host has to combine.
constexpr std::uint32_t most_groups_per_unit = 256;

// A CPU keeps the steps of a whole group on one thread's stack.
constexpr std::uint64_t largest_group_step = mebibyte / 2;

bool is_contiguous(const KernelShape& shape) { return shape.access == KernelShape::Access::Contiguous; }

std::uint32_t widest_vector(DType dtype) { return std::min<std::uint32_t>(64, 16 * size_of(dtype)); }

std::uint64_t most_workers(const KernelPlan& kernel, const DeviceFacts& device) {
  if (kernel.local_bytes_per_worker == 0) return largest_local(device);
  // The rest is for what the kernel itself declares, and what a driver keeps there.
  const std::uint64_t room = device.local_memory - std::min<std::uint64_t>(device.local_memory / 4 * 3, 1024);
  const std::uint64_t fitting = std::max<std::uint64_t>(room / kernel.local_bytes_per_worker, 1);
  return std::min(largest_local(device), fitting < 32 ? fitting : fitting / 32 * 32);
}

std::uint64_t largest_piece_bytes(const DeviceFacts& device) {
  // A CPU's generated pieces come out of the host's memory.
  if (device.type == DeviceType::Cpu) return 1024 * mebibyte;
  // A mobile GPU may be reset if one launch takes half a second. A Mali-G610's piece takes a few
  // milliseconds, which leaves room for one that is ten times slower, on work that is ten times dearer.
  return device.unified_memory ? std::min(device.compute_units, 32U) * 8 * mebibyte : 4096 * mebibyte;
}

std::string shape_defines(const KernelShape& shape, DType dtype, std::uint64_t workers) {
  return str::format(" -DLANES={} -DWORDS_PER_LOAD={} -DLOADS={} -DCONTIGUOUS={:d} -DMOST_WORKERS={}",
                     shape.vector_bytes / size_of(dtype), shape.vector_bytes / 4, shape.loads_per_step,
                     is_contiguous(shape), workers);
}

bool is_same_block(const Operand& left, const Operand& right) {
  const auto* block = std::get_if<BlockPtr>(&left.content);
  const auto* other = std::get_if<BlockPtr>(&right.content);
  return block && other && *block == *other;
}

std::vector<Argument> operand_arguments(const BuiltInCall& call, Piece piece, Plan& plan,
                                        const DeviceFacts& device) {
  const Operand& a = call.operands.front();
  std::vector<Argument> arguments{add_to_plan(plan, a, piece.first, piece.count, device)};
  if (call.operands.size() == 1) return arguments;
  const Operand& b = call.operands.back();
  if (call.has_lone_number()) {
    arguments.emplace_back(ValueArgument{std::string(std::get<BlockPtr>(b.content)->bytes())});
  } else if (is_same_block(a, b)) {
    arguments.push_back(Argument(arguments.front()));
  } else {
    arguments.emplace_back(add_to_plan(plan, b, piece.first, piece.count, device));
  }
  return arguments;
}

// One more launch is much quicker than bringing back a large block.
void merge_partials(Plan& plan, std::uint64_t partial_bytes) {
  const BufferArgument many{static_cast<std::uint32_t>(plan.buffers.size() - 1)};
  const auto count = static_cast<std::uint32_t>(plan.buffers.back().bytes / partial_bytes);
  const std::uint64_t groups = Block::largest_small / partial_bytes;
  Launch launch = plan.launches.back();
  launch.kernel = "merge";
  launch.arguments = {many, by_value(count),
                      plan.add(Buffer{.bytes = groups * partial_bytes, .field = "result"}), TallyArgument{}};
  launch.global = {groups * launch.local.front()};
  plan.launches.push_back(std::move(launch));
}

}  // namespace

KernelShape default_shape(const BuiltIn& op, DType dtype, const DeviceFacts& device) {
  if (device.type == DeviceType::Cpu) {
    return {.local = 1,
            .vector_bytes = std::min(32U, widest_vector(dtype)),
            .loads_per_step = op.reduces() ? 64U : 2U,
            .groups_per_unit = 16,
            .access = KernelShape::Access::Contiguous};
  }
  KernelShape shape = op.gpu_shape(dtype);
  // A GPU in a phone or a laptop has few registers for each work-item, so it gets more items instead.
  if (device.unified_memory && shape.loads_per_step > 4) {
    shape.groups_per_unit = shape.groups_per_unit * shape.loads_per_step / 4;
    shape.loads_per_step = 4;
  }
  return with_local(shape, modest_local(shape.local, device));
}

KernelShape with_local(KernelShape shape, std::uint64_t local) {
  if (shape.groups_per_unit != 0 && !is_contiguous(shape)) {
    shape.groups_per_unit =
        std::clamp<std::uint64_t>(shape.groups_per_unit * shape.local / local, 1, most_groups_per_unit);
  }
  shape.local = local;
  const std::uint64_t fitting_loads = std::bit_floor(largest_group_step / (local * shape.vector_bytes));
  shape.loads_per_step = std::clamp<std::uint64_t>(fitting_loads, 1, shape.loads_per_step);
  return shape;
}

bool is_usable(const KernelShape& shape, DType dtype, const DeviceFacts& device) {
  // Longer steps would overflow the sums' lanes, or a GPU's registers.
  const std::uint32_t most_loads = is_contiguous(shape) ? 64 : 256 / std::max(shape.vector_bytes, 1U);
  return shape.local >= 1 && shape.local <= largest_local(device) &&
         std::has_single_bit(shape.vector_bytes) &&
         shape.vector_bytes >= std::max<std::uint64_t>(8, 2 * size_of(dtype)) &&
         shape.vector_bytes <= widest_vector(dtype) && shape.loads_per_step >= 1 &&
         shape.loads_per_step <= most_loads &&
         shape.local * shape.loads_per_step * shape.vector_bytes <= largest_group_step &&
         shape.groups_per_unit <= most_groups_per_unit;
}

ShapeChoices shape_choices(const BuiltIn& op, DType dtype, KernelShape::Access access,
                           const DeviceFacts& device) {
  ShapeChoices choices{.local = {32, 64, 128, 256, 512, 1024},
                       .vector_bytes = {8, 16, 32, 64},
                       .loads_per_step = {1, 2, 4, 8},
                       .groups_per_unit = {1, 2, 4, 8, 16, 32, 64}};
  if (access == KernelShape::Access::Contiguous) {
    choices.local = {1, 8, 64};
    if (op.reduces()) choices.loads_per_step = {8, 16, 32, 64};
  } else if (!op.reduces()) {
    choices.groups_per_unit.push_back(0);
  } else {
    choices.loads_per_step.push_back(12);
  }
  std::erase_if(choices.local, [&](std::uint64_t local) { return local > largest_local(device); });
  if (choices.local.empty()) choices.local = {largest_local(device)};
  std::erase_if(choices.vector_bytes,
                [&](std::uint32_t bytes) { return !is_usable({.vector_bytes = bytes}, dtype, device); });
  return choices;
}

std::vector<Piece> pieces_of(const BuiltInCall& call, const DeviceFacts& device) {
  constexpr std::uint64_t largest_page = 65536;
  const std::uint64_t buffers = call.operands.size() + (call.op->reduces() ? 0 : 1);
  // Half of the host's memory is for the arrays themselves.
  const std::uint64_t room = device.global_memory / (device.unified_memory ? 4 : 2);
  const std::uint64_t bytes = std::min({device.max_allocation, room / buffers, largest_piece_bytes(device)});
  const std::uint64_t aligned = std::max(bytes / largest_page * largest_page, largest_page);
  const std::uint64_t most = std::min(aligned / size_of(call.dtype()), most_elements_per_launch);

  std::vector<Piece> pieces;
  for (std::uint64_t first = 0; first < call.count(); first += most) {
    pieces.push_back({first, std::min(most, call.count() - first)});
  }
  return pieces;
}

Grid grid_for(const BuiltInCall& call, const KernelShape& shape, std::uint64_t count,
              const DeviceFacts& device) {
  const KernelPlan kernel = call.op->plan(call, device);
  const std::uint64_t workers = std::min(shape.local, most_workers(kernel, device));
  const std::uint64_t step_bytes = workers * shape.loads_per_step * shape.vector_bytes;
  // A CPU takes longer to hand a group to a thread than to read this much.
  const std::uint64_t least_bytes = device.type == DeviceType::Cpu ? 65536 : 0;
  std::uint64_t groups = divide_rounding_up(count * size_of(call.dtype()), std::max(step_bytes, least_bytes));

  const bool unbounded = shape.groups_per_unit == 0 && kernel.partial_bytes == 0;
  const std::uint64_t per_unit = shape.groups_per_unit == 0 ? most_groups_per_unit : shape.groups_per_unit;
  if (!unbounded) groups = std::min(groups, per_unit * device.compute_units);
  return {std::max(groups, divide_rounding_up(count, kernel.most_per_group)), workers};
}

Plan plan_piece(const BuiltInCall& call, const KernelShape& shape, Piece piece, const DeviceFacts& device) {
  KernelPlan kernel = call.op->plan(call, device);
  const Grid grid = grid_for(call, shape, piece.count, device);
  kernel.files.insert(kernel.files.begin(), "walk.cl");
  kernel.defines += shape_defines(shape, call.dtype(), most_workers(kernel, device));
  if (kernel.flip) kernel.defines += " -DFLIPS";

  Plan plan;
  Launch launch{
      .program = plan.add(program_from(kernel.files, kernel.defines, call.dtype(), shape.local, device)),
      .kernel = kernel.name,
      .arguments = operand_arguments(call, piece, plan, device),
      .global = {grid.groups * shape.local},
      .local = {shape.local}};
  const std::uint64_t output_bytes =
      call.op->reduces() ? grid.groups * kernel.partial_bytes : piece.count * size_of(call.dtype());
  launch.arguments.emplace_back(by_value(static_cast<std::uint32_t>(piece.count)));
  if (kernel.flip) launch.arguments.emplace_back(wide_argument(*kernel.flip, call.dtype()));
  launch.arguments.emplace_back(plan.add(Buffer{.bytes = output_bytes, .field = "result"}));
  if (call.op->reduces())
    launch.arguments.emplace_back(LocalArgument{grid.workers * kernel.local_bytes_per_worker});
  launch.arguments.emplace_back(TallyArgument{});
  plan.launches.push_back(std::move(launch));
  if (kernel.can_merge && output_bytes > Block::largest_small) merge_partials(plan, kernel.partial_bytes);
  return plan;
}

}  // namespace clserve
