// How the elements of a slice, or of a whole array, become a result: on a device, and plainly on the host.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/array.hpp"
#include "model/device.hpp"
#include "model/memory/block.hpp"
#include "model/numbers/element.hpp"
#include "model/problem.hpp"
#include "model/tiling.hpp"

namespace clserve {

struct Reducer;

// One use of a reducer.
struct Reduction {
  const Reducer* reducer = nullptr;
  DType dtype = DType::Float32;  // of the elements
  bool of_conditions = false;
  bool exact = true;
  bool skips_nans = false;
  std::int64_t ddof = 0;
  std::optional<DType> result;    // where the parameters decide it
  std::uint64_t results = 1;      // of each slice. In the array, the slices are the last axes.
  std::vector<Array> parameters;  // quantiles or edges, once they are worked out

  DType result_dtype() const;
  bool has_whole_kernel() const;
};

// An element of one of a reduction's parameters.
inline std::uint64_t bits_at(const Array& array, std::uint64_t index) {
  return read_element(array.dtype, array.block->data(), index);
}
inline double real_at(const Array& array, std::uint64_t index) {
  return nearest_double(array.dtype, bits_at(array, index));
}

// For a whole array: the kernel `reduce`, whose parameters are the loader's, the length, any flip, the
// groups' partial results, local memory and the tally.
struct ReducerKernel {
  std::vector<std::string_view> files;  // of kernels/, after the loader
  std::string defines;                  // each with a space before it
  std::optional<std::uint64_t> flip;    // see kernels/skeletons/reduce.cl
  std::uint64_t partial_bytes = 0;      // that each group writes
  std::uint64_t local_bytes_per_worker = 0;
  std::uint64_t most_per_group = UINT32_MAX;  // elements, on average; twice as many must do no harm
  bool can_merge = false;  // the program has a kernel `merge`, which makes fewer partials of many
};

// For slices: what kernels/skeletons/by_axis.cl is given.
struct SliceKernel {
  std::vector<std::string_view> files;
  std::string defines;
  std::uint32_t flags = 0;
  std::uint64_t setting = 0;
  std::uint64_t state_bytes = 0;  // at most
  // Of local memory. Without it the state is small: a CPU keeps it in lanes, and a GPU pools it whole.
  std::uint64_t bytes_per_shared_slice = 0;
  std::uint64_t cost = 1;         // of an element, as in lower/formula.hpp
  std::uint64_t finish_cost = 1;  // of a slice
  // Thrown if a slice gets no result. Without it, the exact kernel or the host works that slice out.
  std::optional<Problem> failure;
};

// A reduction under way on the host. It is given either partials or elements, in the elements' order.
class Accumulator {
 public:
  using Elements = std::span<const std::uint64_t>;

  virtual ~Accumulator() = default;

  // What the groups of one launch of a ReducerKernel wrote, for `count` elements.
  virtual void add_partials(const Block& /*partials*/, std::uint64_t /*count*/) {}
  // By the plainest means, since this is what `verify` trusts. Only a dot product has factors of its own.
  virtual void add_elements(Elements elements, Elements factors) = 0;
  // The bits of one of the results. Throws overflow or invalid.
  virtual std::uint64_t finish(std::uint64_t which) = 0;
};

struct Reducer {
  enum class Method { Gathering, Selection, Counting, Host };

  std::string_view name;
  Method method = Method::Gathering;
  bool takes_empty = true;
  DType (*result_dtype)(const Reduction&) = nullptr;
  std::unique_ptr<Accumulator> (*start)(const Reduction&, const DeviceFacts&) = nullptr;
  // For Method::Gathering; nothing if the device cannot do it. Without `sure` it may be a quicker kernel,
  // which lists the slices whose rounding it could not prove.
  std::optional<SliceKernel> (*slice_kernel)(const Reduction&, const DeviceFacts&, bool sure) = nullptr;

  // Some have a tuned kernel for whole arrays. It throws invalid if the device cannot do it.
  ReducerKernel (*kernel)(const Reduction&, const DeviceFacts&) = nullptr;
  std::string_view kernel_of;  // the reducer whose kernel, and so whose tuning, it shares
  // The one that suits most GPUs.
  Tiling (*gpu_tiling)(DType) = nullptr;
};

inline DType Reduction::result_dtype() const { return result ? *result : reducer->result_dtype(*this); }
inline bool Reduction::has_whole_kernel() const { return reducer->kernel && !skips_nans; }

extern const Reducer sum_reducer, mean_reducer, var_reducer, std_reducer, norm_reducer, dot_reducer;
extern const Reducer min_reducer, max_reducer, argmin_reducer, argmax_reducer, any_reducer, all_reducer;
extern const Reducer quantile_reducer, histogram_reducer, edges_reducer;

}  // namespace clserve
