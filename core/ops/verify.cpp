#include "ops/verify.hpp"

#include <algorithm>
#include <cmath>

#include "ops/compare.hpp"
#include "ops/exact.hpp"
#include "ops/planning.hpp"
#include "ops/statistics.hpp"

namespace clserve {
namespace {

// The most that a device's flushing of denormals takes from a sum, for each element.
double most_flushed(DType dtype, const DeviceFacts& device) {
  if (dtype == DType::Float16 && device.embedded) return 0x1p-14;
  return dtype == DType::Float32 && !device.float32_denormals ? 0x1p-125 : 0;
}

// The most that rounding can move an inexact sum: half an ulp of the magnitudes' sum (a whole one where it
// may be towards zero) for each addition that an element passes through. Flushed denormals and the last
// rounding come on top.
Tolerance inexact_tolerance(const BuiltInCall& call, const KernelShape& shape, const Array& a,
                            const DeviceFacts& device) {
  const bool wide = a.dtype == DType::Float64;
  const double narrow_error = device.embedded ? 0x1p-23 : 0x1p-24;
  const double error = wide ? 0x1p-53 : narrow_error;
  double rounding = 0;
  visit_dtype(a.dtype, [&]<class T>(T) {
    for (const T value : a.block->as<T>()) {
      if constexpr (std::is_same_v<T, Half>) rounding += std::abs(to_float(value)) * error;
      if constexpr (std::is_floating_point_v<T>) rounding += std::abs(value) * error;
    }
  });
  if (!std::isfinite(rounding) || a.count() == 0) return {};

  const std::vector<Piece> pieces = pieces_of(call, device);
  const Grid grid = grid_for(call, shape, pieces.front().count, device);
  const std::uint64_t step = shape.loads_per_step * shape.vector_bytes / size_of(a.dtype);
  const std::uint64_t on_device =
      pieces.front().count / (grid.groups * grid.workers * step) + step + grid.workers;
  const std::uint64_t additions = std::min(a.count(), on_device + (wide ? grid.groups * pieces.size() : 1));
  const double flushed = most_flushed(a.dtype, device);
  return {.relative = std::ldexp(1.0, -FloatFormat(a.dtype).mantissa_bits),
          .absolute = static_cast<double>(additions) * rounding + static_cast<double>(a.count()) * flushed};
}

}  // namespace

HostCall on_host(const BuiltInCall& call, Budget& budget) {
  const Array result = result_of(call);
  HostCall host{.result = Block::create(budget, bytes_of(result.dtype, result.shape))};
  host.result->prefault(0, host.result->size());
  for (const Operand& operand : call.operands) host.operands.push_back(materialize(operand, budget));
  return host;
}

double time_host_loop(const BuiltIn& op, const HostCall& host) {
  // A short loop is timed in batches, since reading the clock would take longer.
  const std::uint64_t batch =
      std::clamp<std::uint64_t>(65536 / (host.operands.front().block->size() + 1), 1, 64);
  op.host_loop(host);
  std::vector<double> times;
  const Time enough = after(Seconds(0.2));
  while (times.empty() || (times.size() < 7 && Clock::now() < enough)) {
    const Time start = Clock::now();
    for (std::uint64_t i = 0; i < batch; ++i) op.host_loop(host);
    times.push_back(microseconds(Clock::now() - start) / static_cast<double>(batch));
  }
  return median(times);
}

Verification verify(const BuiltInCall& call, const KernelShape& shape, const Execution& execution,
                    Session& session) {
  const Time start = Clock::now();
  const HostCall host = on_host(call, session.budget());
  session.check_cancelled();
  const double cpu_us = time_host_loop(*call.op, host);
  session.check_cancelled();
  call.op->reference(host);

  const Array& actual = execution.result;
  const bool inexact = !call.exact && is_float(call.dtype());
  Verification verification;
  compare("result", actual, {actual.dtype, actual.shape, host.result},
          inexact ? inexact_tolerance(call, shape, host.operands.front(), session.device()) : Tolerance{},
          verification);
  const auto speedup = [&](double device_us) { return device_us > 0 ? cpu_us / device_us : 0; };
  verification.speed = {cpu_us, speedup(execution.profile.median_us), speedup(execution.end_to_end_us())};
  session.record(host_stage_since(Stage::Name::Verify, start));
  return verification;
}

}  // namespace clserve
