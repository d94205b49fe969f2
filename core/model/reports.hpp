// What the ops that try many things report.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/dtype.hpp"
#include "model/problem.hpp"
#include "model/request.hpp"

namespace clserve {

struct SweepReport {
  struct Candidate {
    Extent local;
    std::vector<Define> defines;
    std::optional<double> kernel_us;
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

// How a built-in kernel is fitted to a device.
struct KernelShape {
  enum class Access {
    Strided,
    Contiguous
  };  // neighbouring work-items on neighbouring loads, or on long runs
  std::uint64_t local = 1;
  std::uint32_t vector_bytes = 16;    // of one load
  std::uint32_t loads_per_step = 1;   // that a work-item has in flight
  std::uint32_t groups_per_unit = 0;  // 0: as many groups as give each work-item one step
  Access access = Access::Strided;

  bool operator==(const KernelShape&) const = default;
};

struct TuneReport {
  struct Kernel {
    std::string op;
    DType dtype = DType::Float32;
    KernelShape best;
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
