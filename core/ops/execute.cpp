#include "ops/execute.hpp"

#include <algorithm>

#include "lower/planning.hpp"
#include "model/element.hpp"
#include "ops/statistics.hpp"
#include "ops/tuning.hpp"

namespace clserve {

// Winners are kept by op. Those of an op that shares the kernel, or of integers of the other sign, do as
// well.
Tiling usual_tiling(const Reducer* reducer, DType dtype, Session& session) {
  const DType twin = is_float(dtype) ? dtype : dtype_of(is_signed(dtype) ? 'u' : 'i', size_of(dtype));
  for (const DType tuned_for : {dtype, twin}) {
    for (const std::string_view op :
         {reducer ? reducer->name : "vector_add", reducer ? reducer->kernel_of : "vector_add"}) {
      const auto tuned = session.tuning().tiling(std::string(op), tuned_for);
      if (tuned && is_usable(*tuned, dtype, session.device())) return *tuned;
    }
  }
  return default_tiling(reducer, dtype, session.device());
}

Tiling halving_if_refused(Tiling tiling, const std::function<void(const Tiling&)>& attempt) {
  for (;; tiling = with_local(tiling, tiling.local / 2)) {
    try {
      attempt(tiling);
      return tiling;
    } catch (const Problem& problem) {
      const bool refused = problem.code == Code::Invalid && !problem.opencl_error.empty();
      if (!refused || tiling.local == 1) throw;
    }
  }
}

Execution execute(const Pass& pass, const Tiling& tiling, const ExecuteOptions& options, Session& session) {
  const DeviceFacts& device = session.device();
  Execution execution{.result = pass.result()};
  const std::uint64_t result_bytes = bytes_of(execution.result.dtype, execution.result.shape);
  const auto accumulator = pass.reduction ? pass.reduction->reducer->start(*pass.reduction, device) : nullptr;
  const auto result =
      accumulator || options.download ? Block::create_for_overwrite(session.budget(), result_bytes) : nullptr;

  std::vector<double> pass_us(std::max(options.repeat, 1U));
  execution.profile = {.bytes = pass.bytes_read + result_bytes, .global = {0}, .local = {tiling.local}};
  const Pieces pieces(pass, device);
  for (auto piece = pieces.starting_at(0); piece; piece = pieces.starting_at(piece->first + piece->count())) {
    Plan plan = plan_piece(pass, tiling, pieces, *piece, device, session.budget());
    plan.repeat = options.repeat;
    plan.programs[plan.launches.front().program].on_trial = options.on_trial;
    Buffer& output = plan.buffers.back();
    if (accumulator) {
      output.destination = {Block::create(session.budget(), output.bytes)};
    } else if (result) {
      output.destination = {result, piece->first * size_of(pass.dtype()), options.lasting};
    }
    if (const auto& span = options.progress) {
      const auto at = [&](std::uint64_t done) {
        return std::lerp(span->first, span->second, static_cast<double>(done) / pass.count());
      };
      session.expect_progress(at(piece->first), at(piece->first + piece->count()));
    }

    const PlanReport report = session.run(plan);
    if (accumulator) accumulator->add_partials(*output.destination->block, piece->count());
    for (std::size_t i = 0; i < pass_us.size(); ++i) pass_us[i] += report.pass_us.at(i);
    for (const Stage& stage : report.stages) {
      if (stage.name == Stage::Name::Upload) execution.upload_us += microseconds(stage.duration);
      if (stage.name == Stage::Name::Download) execution.download_us += microseconds(stage.duration);
    }
    if (piece->first == 0) execution.profile.global = plan.launches.front().global;
  }

  if (accumulator) write_element(execution.result.dtype, result->data(), 0, accumulator->finish());
  if (result) result->allow_reuse(session.budget());
  execution.result.block = result;
  execution.profile.median_us = median(pass_us);
  execution.profile.min_us = std::ranges::min(pass_us);
  execution.profile.max_us = std::ranges::max(pass_us);
  return execution;
}

}  // namespace clserve
