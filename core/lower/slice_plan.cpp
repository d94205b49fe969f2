#include "lower/slice_plan.hpp"

#include "lower/buffers.hpp"
#include "lower/formula.hpp"
#include "lower/sources.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::uint32_t cpu_lanes = 16;

}  // namespace

SlicePlan::SlicePlan(const Pass& pass, const Pieces& pieces, const Piece& piece, const Kernels& kernels,
                     const Site& site)
    : site_(site),
      piece_{halves_of(pieces.first_row(piece)), static_cast<std::uint32_t>(piece.slices),
             static_cast<std::uint32_t>(piece.rows())},
      interleaved_(pass.interleaved_slices()) {
  const DeviceFacts& device = site.device;
  const bool is_cpu = device.type == DeviceType::Cpu;
  const std::uint32_t seats = is_cpu && kernels.in_lanes ? cpu_lanes : 1;
  const std::uint32_t lanes = std::max(seats, 2U);
  Loader loader =
      write_loader(pass, piece, place_loads(pass, pieces, piece, plan, device, site.budget), lanes, device);
  inputs_ = std::move(loader.arguments);
  // A step is unrolled twice over.
  const std::uint32_t depth = cost_of_formula(pass, device) > 64 ? 2 : 8;
  Program program{kernel_text({"dtype.cl", "vectors.cl", "skeletons/seats.cl"}) + loader.source +
                      kernel_text({"skeletons/step.cl"}) + kernel_text(kernels.files),
                  str::format("-DLANES={} -DSEATS={} -DDEPTH={} -DCONTIGUOUS={:d}{}{}", lanes, seats, depth,
                              is_cpu, kernels.defines, loader.options)};
  if (!is_cpu) program.options += str::format(" -DLOCAL={}", site.local);
  program_ = plan.add(std::move(program));
}

Seating SlicePlan::seating(bool in_lanes, const Site& site) {
  if (site.device.type != DeviceType::Cpu) return {.seats = site.local, .least_rows = 16};
  return {.seats = in_lanes ? cpu_lanes : 1, .least_rows = 8};
}

// The rest is for what a driver keeps there.
std::uint64_t SlicePlan::local_room(const DeviceFacts& device) {
  return device.local_memory - std::min<std::uint64_t>(device.local_memory / 4, 1024);
}

Layout SlicePlan::layout_for(const Seating& seating) const {
  Layout layout = lay_out(piece_.slices, piece_.rows, interleaved_, seating, site_.device);
  layout.first_row = piece_.first_row;
  return layout;
}

void SlicePlan::launch(std::string kernel, const Layout& layout, std::vector<Argument> arguments) {
  arguments.emplace_back(TallyArgument{});
  plan.launches.push_back({program_,
                           std::move(kernel),
                           std::move(arguments),
                           {groups_for(layout, site_.device) * site_.local},
                           {site_.local}});
}

BufferArgument SlicePlan::add_input(BlockPtr block) {
  const std::uint64_t bytes = block->size();
  return plan.add(Buffer{.bytes = bytes, .source = {{std::move(block)}}, .field = "result"});
}

BufferArgument SlicePlan::add_scratch(std::uint64_t bytes) {
  return plan.add(Buffer{.bytes = bytes, .field = "result"});
}

std::pair<BufferArgument, BlockPtr> SlicePlan::add_output(std::uint64_t bytes) {
  const auto block = Block::create(site_.budget, bytes);
  return {plan.add(Buffer{.bytes = bytes, .destination = {{block}}, .field = "result"}), block};
}

std::pair<BufferArgument, BlockPtr> SlicePlan::add_counters(std::uint64_t count) {
  auto counters = add_output(4 * count);
  const std::uint32_t program = plan.add(Program{kernel_text({"dtype.cl", "generators/zeros.cl"})});
  plan.launches.push_back(fill_launch(program, "zeros", counters.first, count, {}, site_.device));
  return counters;
}

}  // namespace clserve
