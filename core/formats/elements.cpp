#include "formats/elements.hpp"

#include <algorithm>

#include "system/str.hpp"

namespace clserve {
namespace {

constexpr std::uint64_t most_empty_rows = 1'000'000;
constexpr std::uint64_t most_elements = std::uint64_t{1} << 60;

std::string capacity_of(DType dtype) {
  return visit_dtype(dtype, []<class T>(T) {
    if constexpr (std::is_same_v<T, Half>) {
      return std::string("finite numbers only up to 65504");
    } else if constexpr (std::is_floating_point_v<T>) {
      return str::format("finite numbers only up to {}", std::numeric_limits<T>::max());
    } else {
      return str::format("only whole numbers from {} to {}", +std::numeric_limits<T>::min(),
                         +std::numeric_limits<T>::max());
    }
  });
}

}  // namespace

void check_shape(const Shape& shape, std::string_view field) {
  if (shape.size() > most_dimensions) {
    throw invalid(field, str::format("'{}' has {} dimensions, and at most {} are allowed. Flatten it.", field,
                                     shape.size(), most_dimensions));
  }
  Shape nonzero = shape;
  std::erase(nonzero, 0);
  if (count_of(nonzero) >= most_elements) {
    throw invalid(field, str::format("The shape {} of '{}' overflows: no array can be that large.",
                                     to_string(shape), field));
  }
  const auto first_zero = std::ranges::find(shape, 0);
  if (first_zero != shape.end() && count_of({shape.begin(), first_zero}) > most_empty_rows) {
    throw invalid(field, str::format("The shape {} of '{}' has more than {} empty rows. Use the shape [0].",
                                     to_string(shape), field, most_empty_rows));
  }
}

std::string element_name(std::string_view field, const Shape& shape, std::uint64_t index) {
  std::string subscripts;
  for (auto length = shape.rbegin(); length != shape.rend(); ++length) {
    subscripts.insert(0, str::format("[{}]", index % *length));
    index /= *length;
  }
  return std::string(field) + subscripts;
}

Problem misfit(std::string_view field, std::string_view element, std::string_view value, DType dtype) {
  constexpr std::size_t longest = 60;
  return invalid(field,
                 str::format("{} is {}{}, but {} holds {}. Change the value, or use a dtype that holds it.",
                             element, value.substr(0, longest), value.size() > longest ? "..." : "",
                             name_of(dtype), capacity_of(dtype)));
}

}  // namespace clserve
