#include "ops/verify.hpp"

#include <algorithm>
#include <cmath>

#include "graph/functions.hpp"
#include "lower/interpreter.hpp"
#include "lower/planning.hpp"
#include "model/numbers/element.hpp"
#include "ops/compare.hpp"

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
Tolerance inexact_tolerance(const Pass& pass, const Tiling& tiling, Session& session) {
  const DeviceFacts& device = session.device();
  const DType dtype = pass.dtype();
  const bool wide = dtype == DType::Float64;
  const double narrow_error = device.embedded ? 0x1p-23 : 0x1p-24;
  const double error = wide ? 0x1p-53 : narrow_error;
  double rounding = 0;
  interpret(pass, [&](Accumulator::Elements elements, Accumulator::Elements) {
    session.check_cancelled();
    for (const std::uint64_t bits : elements) rounding += std::abs(real_of(dtype, bits)) * error;
  });
  const std::optional<Piece> piece = Pieces(pass, device).starting_at(0);
  if (!std::isfinite(rounding) || !piece) return {};

  const Grid grid = grid_for(pass, tiling, piece->count(), device);
  const std::uint64_t step = tiling.loads_per_step * tiling.vector_bytes / size_of(pass.lane_dtype());
  const std::uint64_t on_device = piece->count() / (grid.groups * grid.workers * step) + step + grid.workers;
  const std::uint64_t on_host = wide ? grid.groups * (pass.count() / piece->count() + 1) : 1;
  const std::uint64_t additions = std::min(pass.count(), on_device + on_host);
  return {.relative = std::ldexp(1.0, -FloatFormat(dtype).mantissa_bits),
          .absolute = static_cast<double>(additions) * rounding +
                      static_cast<double>(pass.count()) * most_flushed(dtype, device)};
}

// OpenCL's bound, one unit for the embedded profile, and one for the host's own library.
Tolerance approximate_tolerance(const Function& function, DType dtype) {
  return {std::ldexp(function.ulps + 2, -FloatFormat(dtype).mantissa_bits),
          dtype == DType::Float32 ? 0x1p-126 : 0x1p-1022};
}

}  // namespace

void verify(const std::string& name, const Pass& pass, const Tiling& tiling, const Array& actual,
            Session& session, Verification& verification) {
  const Time start = Clock::now();
  const BlockPtr expected = run_on_host(pass, session.budget(), [&] { session.check_cancelled(); });
  Tolerance tolerance;
  if (pass.reduction && !pass.reduction->exact) tolerance = inexact_tolerance(pass, tiling, session);
  if (Pass::is_approximate(pass.terms.back()))
    tolerance = approximate_tolerance(*pass.terms.back().function, pass.dtype());
  compare(name, actual, {actual.dtype, actual.shape, expected}, tolerance, verification);
  session.record(host_stage_since(Stage::Name::Verify, start));
}

}  // namespace clserve
