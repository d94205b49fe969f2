#include "lower/placing.hpp"

#include <map>

#include "lower/buffers.hpp"
#include "lower/interpreter.hpp"

namespace clserve {
namespace {

class Placer {
 public:
  Placer(const Pass& pass, const Pieces& pieces, const Piece& piece, Plan& plan, const DeviceFacts& device,
         Budget& budget)
      : pass_(pass),
        limit_(pieces.buffer_limit()),
        piece_(piece),
        plan_(plan),
        device_(device),
        budget_(budget) {}

  Placed place(const Pass::Load& load) {
    View view = view_of(load);
    const std::optional<Span> span = span_for(load);
    if (!span) return gathered(load, view);
    view.offset -= static_cast<std::int64_t>(span->first);
    // The next piece may well want the same.
    Operand array = load.array;
    array.lasting |= piece_.count() < pass_.count() && !is_contiguous(load.view, pass_.lengths);
    const auto* block = std::get_if<BlockPtr>(&array.content);
    const auto [known, is_new] = buffers_.try_emplace(
        {block ? block->get() : nullptr, block ? 0 : load.source, span->first, span->end});
    if (is_new) known->second = add_to_plan(plan_, array, span->first, span->end - span->first, device_);
    return {known->second, view};
  }

 private:
  View view_of(const Pass::Load& load) const { return starting_from(load.view, pass_.lengths, piece_.first); }

  // The first of these that fits a buffer: the whole array, if an eighth or more is read, since the device
  // may have it cached; one span for all the array's loads, if they lie close together; this load's own span.
  std::optional<Span> span_for(const Pass::Load& load) const {
    const DType dtype = load.array.dtype;
    const Span own = span_of(view_of(load), piece_.lengths, dtype);
    Span shared = own;
    std::uint64_t reached = 0;
    for (const Pass::Load& other : pass_.loads) {
      if (other.source != load.source) continue;
      const Span span = span_of(view_of(other), piece_.lengths, dtype);
      shared = {std::min(shared.first, span.first), std::max(shared.end, span.end)};
      reached += span.end - span.first;
    }
    const Span whole{0, load.array.count()};
    const bool is_plain_piece =
        load.view == View{0, {1}} && piece_.count() < pass_.count() && reached == own.end - own.first;
    if (whole.fits(dtype, limit_) && reached >= whole.end / 8 && !is_plain_piece &&
        std::holds_alternative<BlockPtr>(load.array.content))
      return whole;
    if (shared.fits(dtype, limit_) && shared.end - shared.first <= 2 * reached) return shared;
    return own.fits(dtype, limit_) ? std::optional(own) : std::nullopt;
  }

  Placed gathered(const Pass::Load& load, const View& view) {
    const DType dtype = load.array.dtype;
    const Pass copy{piece_.lengths, {{load.array, view}}, {{Node::Kind::Load, dtype}}};
    const Operand compact{load.array.field, dtype, {piece_.count()}, run_on_host(copy, budget_)};
    return {add_to_plan(plan_, compact, 0, piece_.count(), device_), plain_view(piece_.lengths)};
  }

  const Pass& pass_;
  const std::uint64_t limit_;
  const Piece& piece_;
  Plan& plan_;
  const DeviceFacts& device_;
  Budget& budget_;
  std::map<std::tuple<const Block*, NodeId, std::uint64_t, std::uint64_t>, BufferArgument> buffers_;
};

}  // namespace

std::vector<Placed> place_loads(const Pass& pass, const Pieces& pieces, const Piece& piece, Plan& plan,
                                const DeviceFacts& device, Budget& budget) {
  Placer placer(pass, pieces, piece, plan, device, budget);
  std::vector<Placed> places;
  places.reserve(pass.loads.size());
  for (const Pass::Load& load : pass.loads) places.push_back(placer.place(load));
  return places;
}

}  // namespace clserve
