#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "model/device.hpp"
#include "model/reports.hpp"

namespace clserve {

// What has been measured on one device under one driver version. It lasts across restarts.
class Tuning {
 public:
  // Loads what `cache_dir` holds; with an empty name nothing is loaded or saved.
  Tuning(const std::string& cache_dir, const DeviceFacts& device);

  std::optional<KernelShape> shape(const std::string& op, DType dtype) const;
  // Nothing puts the default back.
  void keep_shape(const std::string& op, DType dtype, std::optional<KernelShape> shape);

  std::optional<double> peak_gbs() const;
  void keep_peak_gbs(double peak);

 private:
  void save() const;

  std::string path_;
  mutable std::mutex mutex_;
  std::map<std::pair<std::string, DType>, KernelShape> shapes_;
  std::optional<double> peak_gbs_;
};

}  // namespace clserve
