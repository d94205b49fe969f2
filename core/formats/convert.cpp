#include "formats/convert.hpp"

#include <cmath>
#include <utility>

#include "formats/elements.hpp"
#include "formats/text/number_text.hpp"

namespace clserve {
namespace {

// Every dtype fits one of int64, uint64 and double exactly.
template <class T>
auto widened(T value) {
  if constexpr (std::is_same_v<T, Half>) {
    return static_cast<double>(to_float(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<double>(value);
  } else {
    return static_cast<std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>(value);
  }
}

// False if `narrow` cannot hold the value.
template <class Wide, class T>
bool narrow_to(Wide wide, T& narrow) {
  if constexpr (std::is_same_v<T, Half>) {
    narrow = to_half(static_cast<double>(wide));  // an integer that a double rounds is too large anyway
  } else if constexpr (std::is_floating_point_v<T>) {
    narrow = static_cast<T>(wide);
  } else if constexpr (std::is_integral_v<Wide>) {
    narrow = static_cast<T>(wide);
    return std::in_range<T>(wide);
  } else {
    constexpr auto least = static_cast<double>(std::numeric_limits<T>::min());
    constexpr double past_most = 2 * static_cast<double>((std::numeric_limits<T>::max() >> 1) + 1);
    if (!(wide >= least && wide < past_most)) return false;
    narrow = static_cast<T>(wide);
    return static_cast<double>(narrow) == wide;
  }
  return std::isinf(widened(narrow)) == std::isinf(wide);
}

// How many elements were converted before the first that does not fit.
template <class From, class To>
std::size_t convert_elements(std::span<const From> from, std::span<To> to) {
  std::size_t done = 0;
  while (done < from.size() && narrow_to(widened(from[done]), to[done])) ++done;
  return done;
}

}  // namespace

Array convert(const Array& array, DType dtype, std::string_view field, Budget& budget) {
  if (array.dtype == dtype) return array;
  const std::shared_ptr<Block> block = Block::create(budget, bytes_of(dtype, array.shape));
  array.block->prefault(0, array.block->size());
  block->prefault(0, block->size());
  const std::uint64_t done = visit_dtype(array.dtype, [&]<class From>(From) {
    return visit_dtype(
        dtype, [&]<class To>(To) { return convert_elements(array.block->as<From>(), block->as<To>()); });
  });
  if (done < array.count()) {
    std::string value;
    append_number(value, array.dtype, array.block->data() + done * size_of(array.dtype));
    throw misfit(field, element_name(field, array.shape, done), value, dtype);
  }
  return {dtype, array.shape, block, array.columns};
}

}  // namespace clserve
