#include "ops/execute.hpp"

#include <algorithm>

#include "ops/planning.hpp"
#include "ops/statistics.hpp"
#include "ops/tuning.hpp"

namespace clserve {
namespace {

std::uint64_t bytes_moved(const BuiltInCall& call, const Array& result) {
  std::uint64_t bytes = bytes_of(result.dtype, result.shape);
  for (const Operand& operand : call.operands) bytes += bytes_of(operand.dtype, operand.shape);
  return bytes;
}

}  // namespace

Array result_of(const BuiltInCall& call) {
  return {call.op->result_dtype(call.dtype()), call.op->reduces() ? Shape{} : call.operands.front().shape};
}

KernelShape usual_shape(const BuiltIn& op, DType dtype, Session& session) {
  const auto tuned = session.tuning().shape(std::string(op.name), dtype);
  return tuned && is_usable(*tuned, dtype, session.device()) ? *tuned
                                                             : default_shape(op, dtype, session.device());
}

KernelShape halving_if_refused(KernelShape shape, const std::function<void(const KernelShape&)>& attempt) {
  for (;; shape = with_local(shape, shape.local / 2)) {
    try {
      attempt(shape);
      return shape;
    } catch (const Problem& problem) {
      const bool refused = problem.code == Code::Invalid && !problem.opencl_error.empty();
      if (!refused || shape.local == 1) throw;
    }
  }
}

Execution execute(const BuiltInCall& call, const KernelShape& shape, const ExecuteOptions& options,
                  Session& session) {
  const BuiltIn& op = *call.op;
  Execution execution{.result = result_of(call)};
  std::shared_ptr<Block> result;
  if (op.reduces() || options.download) {
    result = Block::create(session.budget(), bytes_of(execution.result.dtype, execution.result.shape));
  }

  std::vector<Partials> partials;
  std::vector<double> pass_us(std::max(options.repeat, 1U));
  execution.profile = {.bytes = bytes_moved(call, execution.result), .global = {0}, .local = {shape.local}};
  for (const Piece& piece : pieces_of(call, session.device())) {
    Plan plan = plan_piece(call, shape, piece, session.device());
    plan.repeat = options.repeat;
    plan.programs[plan.launches.front().program].on_trial = options.on_trial;
    Buffer& output = plan.buffers.back();
    if (op.reduces()) {
      const auto block = Block::create(session.budget(), output.bytes);
      output.destination = {block};
      partials.push_back({piece.first, block});
    } else if (result) {
      output.destination = {result, piece.first * size_of(call.dtype())};
    }
    if (options.show_progress) {
      const auto share = [&](std::uint64_t done) { return static_cast<double>(done) / call.count(); };
      session.expect_progress(share(piece.first), share(piece.first + piece.count));
    }

    const PlanReport report = session.run(plan);
    for (std::size_t pass = 0; pass < pass_us.size(); ++pass) pass_us[pass] += report.pass_us.at(pass);
    for (const Stage& stage : report.stages) {
      if (stage.name == Stage::Name::Upload) execution.upload_us += microseconds(stage.duration);
      if (stage.name == Stage::Name::Download) execution.download_us += microseconds(stage.duration);
    }
    if (piece.first == 0) execution.profile.global = plan.launches.front().global;
  }

  if (op.reduces()) HostCall{.result = result}.set_result(op.finish(call, session.device(), partials));
  execution.result.block = result;
  execution.profile.median_us = median(pass_us);
  execution.profile.min_us = std::ranges::min(pass_us);
  execution.profile.max_us = std::ranges::max(pass_us);
  return execution;
}

}  // namespace clserve
