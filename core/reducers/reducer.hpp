// How many elements become one: a kernel that leaves partial results, and the host's way to finish them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/block.hpp"
#include "model/device.hpp"
#include "model/tiling.hpp"

namespace clserve {

struct Reducer;

// One use of a reducer.
struct Reduction {
  const Reducer* reducer = nullptr;
  DType dtype = DType::Float32;  // of the elements
  bool of_conditions = false;
  bool exact = true;

  DType result_dtype() const;
};

// The kernel `reduce`, whose parameters are the loader's, the length, any flip, the groups' partial results,
// local memory and the tally.
struct ReducerKernel {
  std::vector<std::string_view> files;  // of kernels/, after the loader
  std::string defines;                  // each with a space before it
  std::optional<std::uint64_t> flip;    // see kernels/skeletons/reduce.cl
  std::uint64_t partial_bytes = 0;      // that each group writes
  std::uint64_t local_bytes_per_worker = 0;
  std::uint64_t most_per_group = UINT32_MAX;  // elements, on average; twice as many must do no harm
  bool can_merge = false;  // the program has a kernel `merge`, which makes fewer partials of many
};

// A reduction under way on the host. It is given either partials or elements, in the elements' order.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // What the groups of one launch wrote, for `count` elements.
  virtual void add_partials(const Block& partials, std::uint64_t count) = 0;
  // By the plainest means, since this is what `verify` trusts.
  virtual void add_elements(std::span<const std::uint64_t> elements) = 0;
  // The result's bits. Throws overflow.
  virtual std::uint64_t finish() const = 0;
};

struct Reducer {
  std::string_view name;
  std::string_view kernel_of;  // the reducer whose kernel, and so whose tuning, it shares
  bool takes_empty = false;

  DType (*result_dtype)(const Reduction&) = nullptr;
  // Throws invalid if the device cannot do it.
  ReducerKernel (*kernel)(const Reduction&, const DeviceFacts&) = nullptr;
  // The one that suits most GPUs.
  Tiling (*gpu_tiling)(DType) = nullptr;
  std::unique_ptr<Accumulator> (*start)(const Reduction&, const DeviceFacts&) = nullptr;
};

inline DType Reduction::result_dtype() const { return reducer->result_dtype(*this); }

extern const Reducer sum_reducer, mean_reducer, min_reducer, max_reducer, argmin_reducer, argmax_reducer;

}  // namespace clserve
