#include "ops/execute.hpp"

#include "ops/passes/methods.hpp"
#include "ops/tuning.hpp"

namespace clserve {

// Tuned tilings are kept by op and dtype. One also serves the ops that share its kernel, and the integers of
// the other sign.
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
  PassRun run(pass, tiling, options, session);
  if (pass.is_flat()) return run.finish(walk(run));
  const Reduction& reduction = pass.reduction.value();
  if (pass.count() == 0 || reduction.results == 0) return run.finish(run.on_host());
  switch (reduction.reducer->method) {
    case Reducer::Method::Gathering: return run.finish(gather(run));
    case Reducer::Method::Selection: return run.finish(select_quantiles(run));
    case Reducer::Method::Counting: return run.finish(count_in_bins(run));
    case Reducer::Method::Host: break;
  }
  return run.finish(run.on_host());
}

}  // namespace clserve
