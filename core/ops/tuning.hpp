#pragma once

#include <functional>
#include <mutex>

#include "ops/tuning_file.hpp"

namespace clserve {

// What has been measured on one device under one driver version. It lasts across restarts.
class Tuning {
 public:
  struct Verdict {
    std::string op;
    DType dtype = DType::Float32;
    std::optional<Tiling> winner;  // nothing puts the default back
  };

  // Loads what `cache_dir` holds; with an empty name nothing is loaded or saved.
  Tuning(const std::string& cache_dir, DeviceFacts device);

  // Only a tiling that won with today's edition of the kernels.
  std::optional<Tiling> tiling(const std::string& op, DType dtype) const;
  void keep_tilings(const std::vector<Verdict>& verdicts);

  std::optional<double> peak_gbs() const;
  void keep_peak_gbs(double peak);

 private:
  void update(const std::function<void(Measurements&)>& change);
  std::string path() const;
  Measurements load() const;

  std::string folder_;
  DeviceFacts device_;
  mutable std::mutex mutex_;
  Measurements measurements_;
};

}  // namespace clserve
