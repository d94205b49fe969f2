// What a device can do at all, whatever the op.
#pragma once

#include "ops/session.hpp"

namespace clserve {

// The best GB/s of the simplest built-ins, on data past the caches.
double measure_peak_gbs(Session& session);

struct TransferRates {
  double upload_gbs = 0;
  double download_gbs = 0;
};
// Of real copies to and from the device's own memory, also where built-ins need none.
TransferRates measure_transfers(Session& session);

// From the host's call to the end of a kernel that has next to nothing to do.
double measure_launch_us(Session& session);

}  // namespace clserve
