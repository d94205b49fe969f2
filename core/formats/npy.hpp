// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <optional>

#include "model/array.hpp"

namespace clserve {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

// The magic, the version and the header's length lie within this many bytes.
inline constexpr std::size_t npy_preamble_bytes = 12;

// One field of a structured dtype.
struct RecordField {
  std::string name;
  std::uint64_t offset = 0;
  std::optional<DType> dtype;  // none for text, dates and whatever else is not one number
  bool big_endian = false;
};

struct NpyHeader {
  DType dtype = DType::Float32;
  Shape shape;
  bool big_endian = false;
  bool fortran_order = false;
  bool boolean = false;  // read as uint8
  // Of records, in place of the dtype:
  std::vector<RecordField> fields;
  std::uint64_t record_bytes = 0;
  bool complex = false;  // records of `real` and `imag`, both of the dtype

  std::uint64_t value_bytes() const {
    return record_bytes > 0 ? count_of({count_of(shape), record_bytes}) : bytes_of(dtype, shape);
  }
};

// How many bytes stand before the values, judging by the preamble.
std::size_t npy_header_size(std::string_view preamble, std::string_view field);

// Reads all the bytes that stand before the values.
NpyHeader parse_npy_header(std::string_view bytes, std::string_view field);

// Brings the values into little-endian C order: in place, but for Fortran order. Complex numbers gain a last
// axis of 2.
Array npy_array(const NpyHeader& header, std::shared_ptr<Block> values, Budget& budget);

// All that stands before the values of a little-endian array in C order.
std::string npy_header(DType dtype, const Shape& shape);

}  // namespace clserve
