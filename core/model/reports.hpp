// What the ops that try many things report.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/numbers/dtype.hpp"
#include "model/problem.hpp"
#include "model/requests/request.hpp"
#include "model/tiling.hpp"

namespace clserve {

struct SweepReport {
  struct Candidate {
    Extent local;
    std::vector<Define> defines;
    std::optional<double> kernel_us;
    std::optional<double> gflops;
    std::optional<Problem> error;  // it did not run, or its outputs were wrong

    // About the memory that it takes.
    std::uint64_t bytes() const {
      std::uint64_t total = sizeof *this;
      for (const Define& define : defines) total += sizeof define + define.name.size() + define.value.size();
      return error ? total + error->detail.size() + error->field.size() : total;
    }
  };
  std::vector<Candidate> candidates;
  std::optional<std::size_t> best;
};

struct TuneReport {
  struct Kernel {
    std::string op;
    DType dtype = DType::Float32;
    Tiling best;
    double default_us = 0;
    double best_us = 0;
    std::uint32_t tried = 0;
    std::uint32_t refused = 0;  // by the driver, or for a wrong result
  };
  std::vector<Kernel> kernels;
};

struct BenchmarkReport {
  struct Size {
    std::string op;
    std::uint64_t n = 0;
    double cpu_us = 0;
    double kernel_us = 0;
    double end_to_end_us = 0;
  };
  struct Crossover {
    std::string op;
    std::optional<std::uint64_t> resident_n;
    std::optional<std::uint64_t> end_to_end_n;
  };
  double peak_gbs = 0;
  double upload_gbs = 0;
  double download_gbs = 0;
  bool in_place = false;  // built-ins need neither copy
  double launch_us = 0;
  std::vector<Size> sizes;
  std::vector<Crossover> crossover;
};

using Report = std::variant<std::monostate, SweepReport, TuneReport, BenchmarkReport>;

}  // namespace clserve
