// Reductions by axis that gather a state for each slice: see kernels/skeletons/by_axis.cl.
#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "lower/interpreter.hpp"
#include "ops/passes/methods.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::uint32_t listed_doubts = 1023;
constexpr std::uint64_t most_state_bytes = 16 << 20;

// As in kernels/skeletons/settings.cl.
struct Settings {
  std::array<std::uint32_t, 2> length;
  std::array<std::uint32_t, 2> own;
  std::uint32_t flags = 0;
  std::uint32_t finishes = 0;
};

class Gatherer {
 public:
  Gatherer(PassRun& run, SliceKernel kernel, std::shared_ptr<Block> result)
      : run_(run),
        pass_(run.pass),
        site_(run.site),
        kernel_(std::move(kernel)),
        result_(std::move(result)),
        is_small_(kernel_.bytes_per_shared_slice == 0),
        seating_(seating()),
        pieces_(pass_, site_.device,
                {.cost = kernel_.cost + kernel_.finish_cost / pass_.rows(),
                 .unfinished_slices = seating_.most_states}) {}

  // Gives the slices that have no sure result, or nothing if they are more than `most`.
  std::optional<std::vector<std::uint64_t>> run(std::uint64_t most) {
    std::vector<std::uint64_t> doubted;
    for (auto piece = pieces_.starting_at(0); piece; piece = pieces_.after(*piece)) {
      const BlockPtr block = run_piece(*piece);
      const std::span<const std::uint32_t> doubts = block->as<std::uint32_t>();
      const std::uint32_t count = doubts[0];
      if (count > listed_doubts || doubted.size() + count > most) return std::nullopt;
      for (const std::uint32_t slice : doubts.subspan(1, count)) {
        // The host will read and write at this index.
        if (slice >= piece->slices) throw std::out_of_range("the device named a slice that does not exist");
        doubted.push_back(pieces_.first_slice(*piece) + slice);
      }
    }
    return doubted;
  }

 private:
  Seating seating() const {
    Seating seating = SlicePlan::seating(is_small_, site_);
    const std::uint64_t room = SlicePlan::local_room(site_.device);
    seating.most_states = std::min(most_state_bytes, site_.device.max_allocation / 4) / kernel_.state_bytes;
    if (site_.device.type == DeviceType::Cpu) {
      if (pass_.interleaved_slices() > 1) seating.most_strip = is_small_ ? 64 : 16;
    } else if (is_small_) {
      seating.seats = std::min(seating.seats, room / kernel_.state_bytes);
    } else {
      seating.most_shared = std::min<std::uint64_t>(room / kernel_.bytes_per_shared_slice, 8);
      seating.least_rows *= 4;
    }
    return seating;
  }

  SlicePlan::Kernels kernels() const {
    std::vector<std::string_view> files{"skeletons/settings.cl"};
    files.insert(files.end(), kernel_.files.begin(), kernel_.files.end());
    files.emplace_back("skeletons/by_axis.cl");
    return {files,
            str::format("{0} -DSTRIP={1} -DLISTED_DOUBTS={2} -DCount=u{3} -DSignedCount={3}", kernel_.defines,
                        seating_.most_strip, listed_doubts, pass_.rows() > UINT32_MAX ? "long" : "int"),
            is_small_};
  }

  LocalArgument room_for(const Layout& layout) const {
    if (layout.team == 1 || site_.device.type == DeviceType::Cpu) return {16};
    return {is_small_ ? layout.seated_slices() * layout.team * kernel_.state_bytes
                      : layout.seated_slices() * kernel_.bytes_per_shared_slice};
  }

  // Gives its doubts.
  BlockPtr run_piece(const Piece& piece) {
    SlicePlan plan(pass_, pieces_, piece, kernels(), site_);
    const auto [doubts, doubts_block] = plan.add_counters(1 + listed_doubts);
    const bool has_earlier = pieces_.first_row(piece) > 0;
    const bool finishes = pieces_.ends_its_slices(piece);
    const BufferArgument earlier = has_earlier ? plan.add_input(states_) : doubts;
    const BufferArgument out = add_output(plan, piece, finishes);
    const auto launch = [&, doubts = doubts](const char* name, std::vector<Argument> arguments,
                                             const Layout& layout, BufferArgument to, bool is_last) {
      const Settings settings{halves_of(pass_.rows()), halves_of(kernel_.setting), kernel_.flags,
                              finishes && is_last};
      arguments.insert(arguments.end(),
                       {by_value(layout), by_value(settings), earlier, to, doubts, room_for(layout)});
      plan.launch(name, layout, std::move(arguments));
    };

    const Layout layout = plan.layout_for(seating_);
    if (layout.chunks == 1 && !has_earlier) {
      launch("gather", plan.inputs(), layout, out, true);
    } else {
      const BufferArgument gathered = plan.add_scratch(layout.chunks * piece.slices * kernel_.state_bytes);
      launch("gather", plan.inputs(), layout, gathered, false);
      launch("merge", {gathered}, merging(layout), out, true);
    }
    run_.run(plan.plan, pieces_, piece);
    return doubts_block;
  }

  Layout merging(const Layout& gathered) const {
    Seating seating = seating_;
    seating.least_rows = seating.most_strip = seating.most_states = 1;
    Layout layout = lay_out(gathered.slices, gathered.chunks, 1, seating, site_.device);
    layout.first_row = gathered.first_row;
    return layout;
  }

  BufferArgument add_output(SlicePlan& plan, const Piece& piece, bool finishes) {
    if (!finishes) {
      BufferArgument states;
      std::tie(states, states_) = plan.add_output(piece.slices * kernel_.state_bytes);
      return states;
    }
    const std::uint64_t size = size_of(pass_.result().dtype);
    const BufferArgument results = plan.add_scratch(piece.slices * size);
    if (result_)
      plan.plan.buffers.back().destination = {result_, pieces_.first_slice(piece) * size,
                                              run_.options.lasting};
    return results;
  }

  PassRun& run_;
  const Pass& pass_;
  const Site& site_;
  const SliceKernel kernel_;
  const std::shared_ptr<Block> result_;
  const bool is_small_;
  const Seating seating_;
  const Pieces pieces_;
  BlockPtr states_;  // of the slices that the last piece left unfinished
};

// The host takes some hundred times longer over an element than a device, and has other approximate
// functions.
std::uint64_t most_for_host(const Pass& pass) {
  if (std::ranges::any_of(pass.terms, Pass::is_approximate)) return 0;
  constexpr std::uint64_t finishing = 128;  // in elements
  return std::max<std::uint64_t>(pass.count() / 1024, 1 << 16) / (pass.rows() + finishing);
}

void settle_on_host(PassRun& run, const std::vector<std::uint64_t>& slices, std::shared_ptr<Block>& result) {
  if (slices.empty() || !result) return;
  if (run.options.lasting && !result->on_disk())
    result = Block::copy_of(run.site.budget, result->bytes());  // the device has the old one
  for (const std::uint64_t slice : slices) {
    const BlockPtr sure =
        run_on_host(run.pass.of_slice(slice), run.site.budget, [&] { run.session.check_cancelled(); });
    std::memcpy(result->data() + slice * sure->size(), sure->data(), sure->size());
  }
}

}  // namespace

BlockPtr gather(PassRun& run) {
  const Reduction& reduction = run.pass.reduction.value();
  const DeviceFacts& device = run.site.device;
  for (const bool sure : {false, true}) {
    const std::optional<SliceKernel> kernel = reduction.reducer->slice_kernel(reduction, device, sure);
    if (!kernel || (run.pass.rows() > UINT32_MAX && !device.int64)) break;
    std::shared_ptr<Block> result = run.options.download ? run.new_result() : nullptr;
    const auto doubted = Gatherer(run, *kernel, result).run(kernel->failure ? 0 : most_for_host(run.pass));
    if (!doubted && kernel->failure) throw Problem(*kernel->failure);
    if (result) result->allow_reuse(run.site.budget);
    if (!doubted) continue;
    settle_on_host(run, *doubted, result);
    return result;
  }
  run.session.warn(str::format("{} has no 64-bit integers, so the host worked this {} out.", device.name,
                               reduction.reducer->name));
  return run.on_host();
}

}  // namespace clserve
