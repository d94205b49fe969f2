// What a job found.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/programs/program.hpp"
#include "model/reports.hpp"
#include "model/requests/contract.hpp"

namespace clserve {

// How one array of a request was read.
struct Input {
  std::string name;
  DType dtype = DType::Float32;
  Shape shape;
  std::optional<TextOrigin> text;
  Columns columns;
};

struct Output {
  std::string name;   // "result" for a built-in
  Array array;        // has no block with `keep: false`, or once it has been evicted
  std::string store;  // the stored array that it becomes, if any
};

struct Mismatch {
  std::string output;
  std::uint64_t index = 0;
  DType dtype = DType::Float32;
  std::string expected;  // the bytes of one element
  std::string actual;
};

struct Verification {
  struct Speed {
    double cpu_us = 0;
    double kernel_speedup = 0;
    double end_to_end_speedup = 0;
  };
  std::uint64_t compared = 0;
  std::uint64_t mismatches = 0;
  double max_abs_err = 0;
  double mean_abs_err = 0;
  std::vector<Mismatch> first_mismatches;
  std::optional<Speed> speed;  // built-ins only
};

// All the runs of one step together.
struct StepProfile {
  std::string kernel;  // of a launch
  std::uint64_t runs = 0;
  double kernel_us = 0;
  bool is_loop = false;
  bool has_until = false;
  std::optional<bool> met;  // each time that the loop ran
  std::vector<StepProfile> steps;
};

struct KernelProfile {
  double median_us = 0;
  double min_us = 0;
  double max_us = 0;
  std::uint64_t bytes = 0;  // that the op must read and write
  Extent global;            // empty for a job with steps
  Extent local;
  std::optional<double> gflops;
  std::vector<StepProfile> steps;
};

struct Outcome {
  std::vector<Output> outputs;
  std::optional<Verification> verification;
  std::optional<KernelProfile> profile;
  Report report;
  std::optional<bool> reproducible;  // of a built-in: whether every device gives these bits
  // One `result` at most; named outputs; or those and the texts below.
  enum class Form { Result, Outputs, Kernel };
  Form form = Form::Result;

  // Of a user's kernel:
  std::string printed;
  std::string build_log;
  std::vector<Diagnostic> diagnostics;
  std::optional<std::vector<KernelInfo>> kernels;  // with `build_only`
  bool has_until = false;
  std::optional<Problem> unmet;  // of the first loop that ran out of rounds

  std::vector<Port> described;  // a function's outputs, as its trial found them

  // Nothing if the job had no check. A sweep with no right candidate has failed one.
  std::optional<bool> passed() const {
    const auto* sweep = std::get_if<SweepReport>(&report);
    if (unmet || (sweep && !sweep->best)) return false;
    if (verification) return verification->mismatches == 0;
    return has_until ? std::optional(true) : std::nullopt;
  }
};

}  // namespace clserve
