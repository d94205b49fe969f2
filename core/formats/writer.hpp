// From arrays to what clients receive.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "model/array.hpp"

namespace clserve {

// A view that is written as Png holds the file itself: see png.hpp.
enum class Format { Json, Npy, Raw, Csv, Png };

// Consecutive elements of an array, and the shape that they are shown in.
struct ArrayView {
  DType dtype = DType::Float32;
  Shape shape;
  BlockPtr block;
  std::uint64_t offset = 0;  // in bytes
  std::string columns_json;  // a list of their names, if they have any
};

ArrayView view_of(const Array& array);
// A flat slice, which ends with the array at the latest.
ArrayView view_of(const Array& array, std::uint64_t offset, std::uint64_t count);

// Takes the next piece of output; false stops the writing.
using Sink = std::function<bool(std::string_view)>;

// Writes in pieces of bounded size, or straight from the array. JSON is {"dtype","shape","data"}.
bool write_array(const ArrayView& view, Format format, const Sink& sink);

// Writes only the JSON `data`: lists nested by the shape, or one number.
bool write_json_data(const ArrayView& view, const Sink& sink);

// What write_array will write, for the formats that know beforehand.
std::optional<std::uint64_t> written_size(const ArrayView& view, Format format);

// One element as JSON: the shortest form that reads back the same, or "NaN" and the like in quotes.
void append_json_number(std::string& text, DType dtype, const void* element);

}  // namespace clserve
