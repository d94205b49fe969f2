#pragma once

#include <optional>

#include "formats/columns.hpp"
#include "formats/npy.hpp"

namespace clserve {

// A file as it arrives. Of a .npy file only the values go into the block, so that they start on a page
// boundary and are never copied. Anything else is kept whole, as what it is may be said after it.
class Upload {
 public:
  // `most_bytes` is the most that can come, if that is known.
  Upload(Budget& budget, std::string field, std::optional<std::uint64_t> most_bytes);

  void append(std::string_view bytes);
  void finish();

  bool kind_is_known() const { return !sniffing_; }
  bool is_npy() const { return npy_.has_value(); }
  bool has_records() const { return npy_ && npy_->record_bytes > 0; }
  bool is_complex() const { return npy_ && npy_->complex; }
  // The bytes so far of a file that has turned out to be no .npy file.
  std::uint64_t plain_size() const { return sniffing_ || npy_ ? 0 : writer_.size(); }

  // After finish(), one of these hands the content over.
  Array take_npy(const ColumnChoice& choice, std::optional<DType> dtype);
  Array take_records();  // with a last axis of their bytes, or of a complex number's two parts
  Array take_raw(DType dtype);
  std::shared_ptr<Block> take_bytes() { return std::move(block_); }

 private:
  std::string_view sniff(std::string_view bytes);
  void begin_values();
  const NpyHeader& header() const { return npy_.value(); }  // NOLINT(bugprone-unchecked-optional-access)
  std::uint64_t value_bytes() const { return header().value_bytes(); }
  [[noreturn]] void refuse_length(std::string_view fault) const;

  Budget& budget_;
  std::string field_;
  std::optional<std::uint64_t> most_bytes_;
  bool sniffing_ = true;
  std::string head_;
  std::size_t head_size_ = npy_preamble_bytes;
  std::optional<NpyHeader> npy_;
  BlockWriter writer_;
  std::shared_ptr<Block> block_;
};

}  // namespace clserve
