#include "lower/planning.hpp"

#include <algorithm>

#include "lower/loader.hpp"
#include "lower/sources.hpp"
#include "lower/tiling.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

ReducerKernel kernel_for(const Pass& pass, const DeviceFacts& device) {
  return pass.reduction ? pass.reduction->reducer->kernel(*pass.reduction, device)
                        : ReducerKernel{{"skeletons/map.cl"}};
}

std::uint64_t most_workers(const ReducerKernel& kernel, const DeviceFacts& device) {
  if (kernel.local_bytes_per_worker == 0) return largest_local(device);
  // The rest is for what the kernel itself declares, and what a driver keeps there.
  const std::uint64_t room = device.local_memory - std::min<std::uint64_t>(device.local_memory / 4 * 3, 1024);
  const std::uint64_t fitting = std::max<std::uint64_t>(room / kernel.local_bytes_per_worker, 1);
  return std::min(largest_local(device), fitting < 32 ? fitting : fitting / 32 * 32);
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

Grid grid_for(const Pass& pass, const Tiling& tiling, std::uint64_t count, const DeviceFacts& device) {
  const ReducerKernel kernel = kernel_for(pass, device);
  const std::uint64_t workers = std::min(tiling.local, most_workers(kernel, device));
  const std::uint64_t step_bytes = workers * tiling.loads_per_step * tiling.vector_bytes;
  // A CPU takes longer to hand a group to a thread than to read this much.
  const std::uint64_t least_bytes = device.type == DeviceType::Cpu ? 65536 : 0;
  std::uint64_t groups =
      divide_rounding_up(count * size_of(pass.lane_dtype()), std::max(step_bytes, least_bytes));

  const bool unbounded = tiling.groups_per_unit == 0 && !pass.reduction;
  const std::uint64_t per_unit = tiling.groups_per_unit == 0 ? most_groups_per_unit : tiling.groups_per_unit;
  if (!unbounded) groups = std::min(groups, per_unit * device.compute_units);
  return {std::max(groups, divide_rounding_up(count, kernel.most_per_group)), workers};
}

Plan plan_piece(const Pass& pass, const Tiling& tiling, const Pieces& pieces, const Piece& piece,
                const DeviceFacts& device, Budget& budget) {
  const ReducerKernel kernel = kernel_for(pass, device);
  const Grid grid = grid_for(pass, tiling, piece.count(), device);
  const std::uint32_t lanes = tiling.vector_bytes / size_of(pass.lane_dtype());
  Plan plan;
  Loader loader =
      write_loader(pass, piece, place_loads(pass, pieces, piece, plan, device, budget), lanes, device);

  Program program{kernel_text({"dtype.cl", "vectors.cl", "skeletons/walk.cl"}) + loader.source +
                      kernel_text(kernel.files),
                  str::format("-DLANES={} -DLOADS={} -DCONTIGUOUS={:d} -DMOST_WORKERS={}{}{}{}", lanes,
                              tiling.loads_per_step, tiling.is_contiguous(), most_workers(kernel, device),
                              kernel.defines, kernel.flip ? " -DFLIPS" : "", loader.options)};
  // On a CPU one program serves every size.
  if (device.type != DeviceType::Cpu) program.options += str::format(" -DLOCAL={}", tiling.local);

  Launch launch{plan.add(std::move(program)),
                pass.reduction ? "reduce" : "map",
                std::move(loader.arguments),
                {grid.groups * tiling.local},
                {tiling.local}};
  const std::uint64_t output_bytes =
      pass.reduction ? grid.groups * kernel.partial_bytes : piece.count() * size_of(pass.dtype());
  launch.arguments.emplace_back(by_value(static_cast<std::uint32_t>(piece.count())));
  if (kernel.flip) launch.arguments.emplace_back(wide_argument(*kernel.flip, pass.dtype()));
  launch.arguments.emplace_back(plan.add(Buffer{.bytes = output_bytes, .field = "result"}));
  if (pass.reduction)
    launch.arguments.emplace_back(LocalArgument{grid.workers * kernel.local_bytes_per_worker});
  launch.arguments.emplace_back(TallyArgument{});
  plan.launches.push_back(std::move(launch));
  if (kernel.can_merge && output_bytes > Block::largest_small) merge_partials(plan, kernel.partial_bytes);
  return plan;
}

}  // namespace clserve
