// min, max, argmin and argmax.
#include <cmath>
#include <cstring>

#include "ops/built_in.hpp"
#include "ops/exact.hpp"
#include "ops/host_loops.hpp"
#include "ops/sources.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

struct Search {
  bool largest = false;
  bool with_index = false;
};

// The bits whose inversion makes the wanted element the smallest float, or the smallest unsigned integer.
std::uint64_t flip_for(Search search, DType dtype) {
  if (is_float(dtype)) return search.largest ? sign_bit(dtype) : 0;
  return search.largest ? ~sign_bit(dtype) : sign_bit(dtype);
}

KernelPlan plan_search(Search search, DType dtype) {
  const std::uint64_t partial_bytes = size_of(dtype) == 8 ? 16 : 8;
  return {.files = {"extreme.cl", "reduce.cl"},
          .defines = str::format(" -DWITH_INDEX={:d}", search.with_index),
          .flip = flip_for(search, dtype),
          .partial_bytes = partial_bytes,
          .local_bytes_per_worker = partial_bytes};
}

// Undoes ranks_of() of kernels/extreme.cl. Bits above the dtype's are of no meaning.
std::uint64_t element_ranked(std::uint64_t rank, DType dtype, std::uint64_t flip) {
  if (!is_float(dtype)) return rank ^ flip;
  const FloatFormat format(dtype);
  if (rank < 2 * format.mantissa_mask) return format.nan;
  const std::uint64_t ascending = rank - format.mantissa_mask;
  return ((ascending & format.sign) != 0 ? ascending ^ format.sign : ~ascending) ^ flip;
}

template <class Word>
std::pair<std::uint64_t, std::uint64_t> lowest_rank_and_index(std::span<const Partials> pieces) {
  std::pair best{~std::uint64_t{0}, ~std::uint64_t{0}};
  for (const Partials& piece : pieces) {
    for (const auto& [rank, index] : piece.block->as<std::array<Word, 2>>()) {
      best = std::min(best, {rank, piece.first + index});
    }
  }
  return best;
}

std::uint64_t finish_search(Search search, DType dtype, std::span<const Partials> pieces) {
  const auto [rank, index] = size_of(dtype) == 8 ? lowest_rank_and_index<std::uint64_t>(pieces)
                                                 : lowest_rank_and_index<std::uint32_t>(pieces);
  return search.with_index ? index : element_ranked(rank, dtype, flip_for(search, dtype));
}

float comparable(Half value) { return to_float(value); }
template <class T>
T comparable(T value) {
  return value;
}

template <class T>
std::size_t index_of_extreme(Search search, std::span<const T> a) {
  std::size_t best = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const auto value = comparable(a[i]);
    const auto leader = comparable(a[best]);
    if constexpr (is_float_type<T>) {
      if (std::isnan(value)) return i;
      if (!search.with_index && value == leader && std::signbit(value) != search.largest) best = i;
    }
    if (search.largest ? value > leader : value < leader) best = i;
  }
  return best;
}

void reference_search(Search search, const HostCall& call) {
  visit_dtype(call.dtype(), [&]<class T>(T) {
    const auto a = call.operands[0].block->as<T>();
    const std::size_t index = index_of_extreme(search, a);
    if (search.with_index) {
      call.set_result(index);
    } else {
      std::memcpy(call.result->data(), &a[index], sizeof(T));
    }
  });
}

template <bool largest, bool with_index>
constexpr BuiltIn search_op(std::string_view name) {
  return {
      .name = name,
      .result_dtype = [](DType dtype) { return with_index ? DType::Int64 : dtype; },
      .plan =
          [](const BuiltInCall& call, const DeviceFacts&) {
            return plan_search({largest, with_index}, call.dtype());
          },
      .gpu_shape =
          [](DType) { return KernelShape{.local = 256, .loads_per_step = 4, .groups_per_unit = 16}; },
      .finish =
          [](const BuiltInCall& call, const DeviceFacts&, std::span<const Partials> pieces) {
            return finish_search({largest, with_index}, call.dtype(), pieces);
          },
      .reference =
          [](const HostCall& call) {
            reference_search({largest, with_index}, call);
          },
      .host_loop = [](const HostCall& call) { search_on_host(call, largest, with_index); },
  };
}

}  // namespace

const BuiltIn min_op = search_op<false, false>("min");
const BuiltIn max_op = search_op<true, false>("max");
const BuiltIn argmin_op = search_op<false, true>("argmin");
const BuiltIn argmax_op = search_op<true, true>("argmax");

}  // namespace clserve
