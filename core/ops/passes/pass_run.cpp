#include "ops/passes/pass_run.hpp"

#include <algorithm>
#include <cmath>

#include "lower/interpreter.hpp"
#include "ops/statistics.hpp"

namespace clserve {

PassRun::PassRun(const Pass& of, const Tiling& in, const ExecuteOptions& with, Session& on)
    : pass(of),
      tiling(in),
      options(with),
      session(on),
      site{on.device(), on.budget(), in.local},
      execution_{.result = of.result()},
      pass_us_(std::max(with.repeat, 1U)) {
  const std::uint64_t result_bytes = bytes_of(execution_.result.dtype, execution_.result.shape);
  execution_.profile = {.bytes = pass.bytes_read + result_bytes, .global = {0}, .local = {tiling.local}};
}

void PassRun::run(Plan& plan, double from, double to) {
  const Launch& main =
      *std::ranges::find(plan.launches, false, &Launch::local_may_shrink);  // past any `zeros`
  plan.repeat = options.repeat;
  plan.programs[main.program].on_trial = options.on_trial;
  // A worker must not keep a way to write to what may become a stored array's file.
  for (Buffer& buffer : plan.buffers) {
    if (buffer.destination && buffer.destination->block->on_disk()) buffer.destination->lasting = false;
  }
  if (const auto& span = options.progress)
    session.expect_progress(std::lerp(span->first, span->second, from),
                            std::lerp(span->first, span->second, to));

  const PlanReport report = session.run(plan);
  for (std::size_t i = 0; i < pass_us_.size(); ++i) pass_us_[i] += report.pass_us.at(i);
  for (const Stage& stage : report.stages) {
    if (stage.name == Stage::Name::Upload) execution_.upload_us += microseconds(stage.duration);
    if (stage.name == Stage::Name::Download) execution_.download_us += microseconds(stage.duration);
  }
  if (execution_.profile.global.front() == 0) execution_.profile.global = main.global;
}

void PassRun::run(Plan& plan, const Pieces& pieces, const Piece& piece) {
  const std::uint64_t done = pieces.first_slice(piece) * pass.rows() + pieces.first_row(piece) * piece.slices;
  const auto count = static_cast<double>(pass.count());
  run(plan, static_cast<double>(done) / count, static_cast<double>(done + piece.count()) / count);
}

BlockPtr PassRun::on_host() {
  return run_on_host(pass, site.budget, [&] { session.check_cancelled(); });
}

std::shared_ptr<Block> PassRun::new_result() const {
  const std::uint64_t bytes = bytes_of(execution_.result.dtype, execution_.result.shape);
  const std::uint64_t with_room_to_work = std::max(bytes, 2 * bytes);  // which may overflow
  return Block::create_for_overwrite(options.lasting ? site.budget.or_disk(with_room_to_work) : site.budget,
                                     bytes);
}

Execution PassRun::finish(BlockPtr result) {
  execution_.result.block = std::move(result);
  execution_.profile.median_us = median(pass_us_);
  execution_.profile.min_us = std::ranges::min(pass_us_);
  execution_.profile.max_us = std::ranges::max(pass_us_);
  return std::move(execution_);
}

}  // namespace clserve
