#include "formats/text.hpp"

#include <iconv.h>

#include <array>

#include "model/problem.hpp"
#include "system/str.hpp"

namespace clserve {
namespace {

struct Signature {
  std::string_view first_bytes;
  const char* meaning;
};

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
constexpr std::array<Signature, 2> utf16_marks{{{"\xFF\xFE", "UTF-16LE"}, {"\xFE\xFF", "UTF-16BE"}}};

constexpr std::array<Signature, 6> binary_signatures{{
    {"PK\x03\x04",
     "a zip archive, such as an .npz file or an .xlsx workbook. Save one array with numpy.save, or one sheet "
     "as CSV"},
    {"\xD0\xCF\x11\xE0", "an .xls workbook. Save one sheet as CSV"},
    {"\x1F\x8B", "compressed with gzip. Unpack it first"},
    {"\x89HDF", "an HDF5 file. Save one array with numpy.save"},
    {"PAR1\x15", "a Parquet file. Save one array with numpy.save"},
    {"\x80\x04\x95", "a Python pickle. Save the array with numpy.save"},
}};

std::shared_ptr<Block> from_utf16(Block& bytes, const char* encoding, std::string_view field,
                                  Budget& budget) {
  const iconv_t opened = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw invalid(field, "This system cannot read UTF-16. Save the file as UTF-8.");
  }
  const std::unique_ptr<void, int (*)(void*)> converter(
      opened, [](void* handle) { return ::iconv_close(static_cast<iconv_t>(handle)); });
  const std::shared_ptr<Block> room = Block::create(budget, bytes.size() / 2 * 3);
  char* from = bytes.data();
  char* to = room->data();
  auto from_left = static_cast<std::size_t>(bytes.size());
  auto to_left = static_cast<std::size_t>(room->size());
  ::iconv(opened, &from, &from_left, &to, &to_left);
  if (from_left > 0) {
    throw invalid(
        field, str::format("'{}' starts as UTF-16 text, but byte {} is not UTF-16. Save it as UTF-8.", field,
                           bytes.size() - from_left));
  }
  return Block::copy_of(budget, {room->data(), to});
}

}  // namespace

Text as_text(std::shared_ptr<Block> bytes, std::string_view field, Budget& budget) {
  for (const auto& [mark, encoding] : utf16_marks) {
    if (bytes->bytes().starts_with(mark)) bytes = from_utf16(*bytes, encoding, field, budget);
  }
  const std::size_t start = bytes->bytes().starts_with(utf8_mark) ? utf8_mark.size() : 0;
  return {std::move(bytes), start};
}

std::string_view binary_advice(std::string_view text) {
  for (const auto& [first_bytes, advice] : binary_signatures) {
    if (text.starts_with(first_bytes)) return advice;
  }
  if (text.substr(0, 4096).find('\0') == std::string_view::npos) return {};
  return "neither a .npy file nor text, as it holds zero bytes. For bare little-endian values set raw=true "
         "and a dtype beside it; save text as UTF-8";
}

}  // namespace clserve
