#include "lower/planning.hpp"
#include "model/numbers/element.hpp"
#include "ops/passes/methods.hpp"

namespace clserve {

BlockPtr walk(PassRun& run) {
  const Pass& pass = run.pass;
  const Site& site = run.site;
  const auto accumulator =
      pass.reduction ? pass.reduction->reducer->start(*pass.reduction, site.device) : nullptr;
  const auto result = accumulator || run.options.download ? run.new_result() : nullptr;
  const Pieces pieces(pass, site.device);
  for (auto piece = pieces.starting_at(0); piece; piece = pieces.after(*piece)) {
    Plan plan = plan_piece(pass, run.tiling, pieces, *piece, site.device, site.budget);
    Buffer& output = plan.buffers.back();
    if (accumulator) {
      output.destination = {Block::create(site.budget, output.bytes)};
    } else if (run.options.into) {
      output.held = {*run.options.into, piece->first * size_of(pass.dtype())};
    } else if (result) {
      output.destination = {result, piece->first * size_of(pass.dtype()), run.options.lasting};
    }
    run.run(plan, pieces, *piece);
    if (accumulator) accumulator->add_partials(*output.destination->block, piece->count());
  }
  if (accumulator) write_element(pass.result().dtype, result->data(), 0, accumulator->finish(0));
  if (result) result->allow_reuse(site.budget);
  return result;
}

}  // namespace clserve
