#include "ops/tuning.hpp"

namespace clserve {

Tuning::Tuning(const std::string& /*cache_dir*/, const DeviceFacts& /*device*/) {}

std::optional<KernelShape> Tuning::shape(const std::string& op, DType dtype) const {
  const std::lock_guard lock(mutex_);
  const auto found = shapes_.find({op, dtype});
  if (found == shapes_.end()) return std::nullopt;
  return found->second;
}

void Tuning::keep_shape(const std::string& op, DType dtype, std::optional<KernelShape> shape) {
  const std::lock_guard lock(mutex_);
  if (shape) {
    shapes_[{op, dtype}] = *shape;
  } else {
    shapes_.erase({op, dtype});
  }
}

std::optional<double> Tuning::peak_gbs() const {
  const std::lock_guard lock(mutex_);
  return peak_gbs_;
}

void Tuning::keep_peak_gbs(double peak) {
  const std::lock_guard lock(mutex_);
  peak_gbs_ = peak;
}

}  // namespace clserve
