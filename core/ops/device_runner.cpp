#include "ops/device_runner.hpp"

#include "lower/interpreter.hpp"
#include "ops/verify.hpp"

namespace clserve {

std::vector<Output> DeviceRunner::compute(const Computation& computation, bool keep) {
  return clserve::compute(computation, keep, session_.budget(), std::bind_front(&DeviceRunner::run, this));
}

BlockPtr DeviceRunner::run(const Pass& pass, const Purpose& purpose) {
  const bool stays = options_.into && !purpose.output.empty() && !purpose.is_lasting && !pass.reduction;
  const ExecuteOptions options{
      .repeat = options_.repeat,
      .download = (purpose.is_read && !stays) || options_.verify,
      .lasting = purpose.is_lasting,
      .progress = options_.is_whole_job ? std::optional(purpose.progress) : std::nullopt,
      .into = stays ? options_.into : std::nullopt};
  const Reducer* reducer = pass.reduction ? pass.reduction->reducer : nullptr;
  const DeviceFacts& device = session_.device();
  Tiling tiling = pass.is_flat() ? fitted_to(pass, usual_tiling(reducer, pass.dtype(), session_), device)
                                 : default_tiling(nullptr, pass.dtype(), device);
  Execution execution;
  const auto attempt = [&](const Tiling& chosen) { execution = execute(pass, chosen, options, session_); };
  if (options_.local) {
    attempt(tiling = with_local(tiling, *options_.local));
  } else {
    tiling = halving_if_refused(tiling, attempt);
  }
  add_times(execution);
  if (options_.verify)
    verify(purpose.output.empty() ? "intermediate" : purpose.output, pass, tiling, execution.result, session_,
           verification_);
  return execution.result.block;
}

void DeviceRunner::add_times(const Execution& execution) {
  KernelProfile& sum = total_.profile;
  const KernelProfile& more = execution.profile;
  sum = {sum.median_us + more.median_us,
         sum.min_us + more.min_us,
         sum.max_us + more.max_us,
         sum.bytes + more.bytes,
         more.global,
         more.local};
  total_.upload_us += execution.upload_us;
  total_.download_us += execution.download_us;
}

Array compute_on_host(const Computation& computation, Session& session) {
  const auto run = [&](const Pass& pass, const Purpose&) {
    return run_on_host(pass, session.budget(), [&] { session.check_cancelled(); });
  };
  return compute(computation, true, session.budget(), run).at(0).array;
}

}  // namespace clserve
