#include "formats/writer.hpp"

#include <algorithm>

#include "formats/npy.hpp"
#include "formats/text/number_text.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

// Gathers a view's elements as text, and hands it on whenever there is enough.
class TextPieces {
 public:
  TextPieces(const ArrayView& view, const Sink& sink)
      : view_(view), reader_(*view.block), next_(view.offset), sink_(sink) {}

  bool json_array() {
    text_ = str::format(R"({{"dtype":"{}","shape":[)", name_of(view_.dtype));
    for (const std::uint64_t length : view_.shape) {
      if (text_.back() != '[') text_ += ',';
      text_ += std::to_string(length);
    }
    text_ += view_.columns_json.empty() ? "]" : R"(],"columns":)" + view_.columns_json;
    text_ += R"(,"data":)";
    return json_level(0) && sink_(text_ += '}');
  }

  bool json_data() { return json_level(0) && sink_(text_); }

  // A vector is one column. Otherwise the last dimension runs along each line.
  bool csv() {
    const std::uint64_t width = view_.shape.size() > 1 ? view_.shape.back() : 1;
    const std::uint64_t count = count_of(view_.shape);
    for (std::uint64_t written = 1; written <= count; ++written) {
      if (!make_room()) return false;
      add_element("");
      text_ += written % width == 0 ? '\n' : ',';
    }
    return text_.empty() || sink_(text_);
  }

 private:
  static constexpr std::size_t piece_bytes = 64 * 1024;

  bool json_level(std::size_t dimension) {
    if (dimension == view_.shape.size()) {
      add_element("\"");
      return true;
    }
    text_ += '[';
    for (std::uint64_t index = 0; index < view_.shape[dimension]; ++index) {
      if (index > 0) text_ += ',';
      if (!make_room() || !json_level(dimension + 1)) return false;
    }
    text_ += ']';
    return true;
  }

  void add_element(std::string_view quote) {
    append_number(text_, view_.dtype, reader_.at(next_, size_of(view_.dtype)), quote);
    next_ += size_of(view_.dtype);
  }

  bool make_room() {
    if (text_.size() < piece_bytes) return true;
    const bool taken = sink_(text_);
    text_.clear();
    return taken;
  }

  const ArrayView& view_;
  BlockReader reader_;
  std::uint64_t next_;
  const Sink& sink_;
  std::string text_;
};

}  // namespace

ArrayView view_of(const Array& array) { return {array.dtype, array.shape, array.block}; }

ArrayView view_of(const Array& array, std::uint64_t offset, std::uint64_t count) {
  offset = std::min(offset, array.count());
  count = std::min(count, array.count() - offset);
  return {array.dtype, {count}, array.block, offset * size_of(array.dtype)};
}

bool write_array(const ArrayView& view, Format format, const Sink& sink) {
  if (format == Format::Json) return TextPieces(view, sink).json_array();
  if (format == Format::Csv) return TextPieces(view, sink).csv();
  if (format == Format::Npy && !sink(npy_header(view.dtype, view.shape))) return false;
  return BlockReader(*view.block).stream(view.offset, bytes_of(view.dtype, view.shape), sink);
}

bool write_json_data(const ArrayView& view, const Sink& sink) { return TextPieces(view, sink).json_data(); }

std::optional<std::uint64_t> written_size(const ArrayView& view, Format format) {
  const std::uint64_t bytes = bytes_of(view.dtype, view.shape);
  if (format == Format::Raw || format == Format::Png) return bytes;
  if (format == Format::Npy) return npy_header(view.dtype, view.shape).size() + bytes;
  return std::nullopt;
}

void append_json_number(std::string& text, DType dtype, const void* element) {
  append_number(text, dtype, element, "\"");
}

}  // namespace clserve
