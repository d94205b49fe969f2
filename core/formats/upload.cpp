#include "formats/upload.hpp"

#include "formats/elements.hpp"
#include "formats/npy_columns.hpp"
#include "system/str.hpp"

namespace clserve {

Upload::Upload(Budget& budget, std::string field, std::optional<std::uint64_t> most_bytes)
    : budget_(budget), field_(std::move(field)), most_bytes_(most_bytes), writer_(budget) {}

void Upload::append(std::string_view bytes) {
  while (sniffing_ && !bytes.empty()) bytes = sniff(bytes);
  if (npy_ && writer_.size() + bytes.size() > value_bytes()) refuse_length("has bytes left over");
  writer_.append(bytes);
}

void Upload::finish() {
  if (sniffing_ && head_.starts_with(npy_magic)) {
    throw invalid(field_,
                  str::format("The .npy file '{}' is cut short within its header. Send all of it, with "
                              "curl's -T, -F or --data-binary.",
                              field_));
  }
  if (sniffing_) writer_.append(head_);
  sniffing_ = false;
  if (npy_ && writer_.size() < value_bytes()) refuse_length("is cut short");
  block_ = writer_.finish();
}

Array Upload::take_npy(const ColumnChoice& choice, std::optional<DType> dtype) {
  if (header().record_bytes > 0) return record_columns(header(), *take_bytes(), choice, dtype, budget_);
  const Array whole = npy_array(header(), take_bytes(), budget_);
  return choice.empty() ? whole : matrix_columns(whole, choice, budget_);
}

Array Upload::take_records() {
  Shape shape = header().shape;
  shape.push_back(header().record_bytes);
  check_shape(shape, field_);
  if (is_complex()) return npy_array(header(), take_bytes(), budget_);
  if (header().fortran_order) {
    throw invalid(field_,
                  str::format("The .npy file '{}' holds records in Fortran order. Save them in C order, "
                              "with numpy.ascontiguousarray.",
                              field_));
  }
  return {DType::UInt8, shape, take_bytes()};
}

Array Upload::take_raw(DType dtype) {
  const std::uint64_t size = block_->size();
  if (size % size_of(dtype) != 0) {
    throw invalid(field_, str::format("'{}' has {} bytes, which is not a multiple of the {} bytes of one {}. "
                                      "Check the dtype, and that the file is whole.",
                                      field_, size, size_of(dtype), name_of(dtype)));
  }
  return {dtype, {size / size_of(dtype)}, take_bytes()};
}

// Gathers the preamble, then the rest of a .npy header. Gives back the bytes that it did not take.
std::string_view Upload::sniff(std::string_view bytes) {
  const std::string_view taken = bytes.substr(0, head_size_ - head_.size());
  head_ += taken;
  if (head_.size() == npy_preamble_bytes && head_.starts_with(npy_magic)) {
    head_size_ = npy_header_size(head_, field_);
  }
  if (head_.size() == head_size_) begin_values();
  return bytes.substr(taken.size());
}

void Upload::begin_values() {
  sniffing_ = false;
  if (!head_.starts_with(npy_magic)) {
    writer_.append(head_);
    return;
  }
  npy_ = parse_npy_header(head_, field_);
  if (!most_bytes_) {
    budget_.check_room(value_bytes());
  } else if (value_bytes() > *most_bytes_ || head_.size() + value_bytes() > *most_bytes_) {
    refuse_length("is cut short");
  }
  std::string().swap(head_);  // a form may have a thousand, which no budget counts
}

void Upload::refuse_length(std::string_view fault) const {
  throw invalid(
      field_,
      str::format("The .npy file '{}' {}: {} of shape {} take {} bytes after the header. "
                  "Save one array to a file, and send it unchanged, with curl's -T, -F or "
                  "--data-binary.",
                  field_, fault,
                  header().record_bytes > 0 ? "records" : str::format("{} values", name_of(header().dtype)),
                  to_string(header().shape), value_bytes()));
}

}  // namespace clserve
