#include "formats/text/text.hpp"

#include <iconv.h>

#include <algorithm>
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

// How much of a file is searched for zero bytes.
constexpr std::size_t inspected_bytes = 4096;

constexpr std::array<Signature, 6> picture_signatures{{{"\x89PNG", "PNG"},
                                                       {"\xFF\xD8\xFF", "JPEG"},
                                                       {"GIF87a", "GIF"},
                                                       {"GIF89a", "GIF"},
                                                       {{"II*\0", 4}, "TIFF"},
                                                       {{"MM\0*", 4}, "TIFF"}}};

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

bool is_control(char byte) {
  return static_cast<unsigned char>(byte) < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
}

// "P5", and then a picture's width, height and greatest value. A table may have a column named P5 too.
const char* netpbm_format(std::string_view text) {
  if (text.size() < 3 || text[0] != 'P' || text[1] < '1' || text[1] > '6' ||
      !str::trim(text.substr(2, 1)).empty())
    return nullptr;
  std::vector<std::size_t> lengths;  // of its first lines, in words
  for (std::string_view rest = text.substr(0, inspected_bytes); !rest.empty() && lengths.size() < 3;) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (!line.starts_with('#')) lengths.push_back(str::words(line).size());
  }
  const bool has_size = lengths == std::vector<std::size_t>{1, 2, 1} ||
                        (lengths[0] == 4 && text.find_first_not_of("0123456789 \r", 2) == text.find('\n'));
  if (!has_size && std::ranges::none_of(text.substr(0, inspected_bytes), is_control)) return nullptr;
  return std::array{"PBM", "PGM", "PPM"}[(text[1] - '1') % 3];
}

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

Text without_lines(Text text, std::uint64_t lines) {
  for (; lines > 0 && !text.view().empty(); --lines) {
    const std::string_view rest = text.view();
    const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size() - 1);
    text.start += end + (rest.substr(end).starts_with("\r\r\n") ? 3
                         : rest.substr(end).starts_with("\r\n") ? 2
                                                                : 1);
  }
  return text;
}

Text with_last_line_end(const Text& text, Budget& budget) {
  if (text.view().ends_with('\n')) return text;
  BlockWriter copy(budget, text.view().size() + 1);
  copy.append(text.view());
  copy.append("\n");
  return {copy.finish()};
}

void blank_zero_padding(const Text& text) {
  const auto is_letter = [](char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; };
  const std::string_view all = text.view();
  for (std::size_t first = 0, last = 0; first < std::min(all.size(), inspected_bytes); first = last + 1) {
    last = std::min(all.find('\n', first), all.size());
    const std::string_view line = all.substr(first, last - first);
    if (line.find('\0') == std::string_view::npos) continue;
    // UTF-16 has no two letters side by side, and bare values have other control bytes.
    if (last == all.size() || std::ranges::count_if(line.substr(0, line.find('\0')), is_letter) < 2) continue;
    if (std::ranges::count_if(line, is_control) != std::ranges::count(line, '\0')) continue;
    std::ranges::replace(std::span(text.block->data() + text.start + first, line.size()), '\0', ' ');
  }
}

std::string binary_advice(std::string_view text) {
  const char* picture = netpbm_format(text);
  for (const auto& [first_bytes, name] : picture_signatures) {
    if (text.starts_with(first_bytes)) picture = name;
  }
  if (picture) {
    return str::format(
        "a {} picture, and clserve decodes none. Send its pixels as a .npy file: "
        "numpy.save('pixels.npy', PIL.Image.open(FILE))",
        picture);
  }
  for (const auto& [first_bytes, advice] : binary_signatures) {
    if (text.starts_with(first_bytes)) return advice;
  }
  if (text.substr(0, inspected_bytes).find('\0') == std::string_view::npos) return {};
  return "neither a .npy file nor text, as it holds zero bytes. For bare little-endian values set raw=true "
         "and a dtype beside it; save text as UTF-8";
}

}  // namespace clserve
