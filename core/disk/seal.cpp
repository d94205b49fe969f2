#include "disk/seal.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <charconv>

#include "formats/npy.hpp"
#include "system/str.hpp"

namespace clserve::disk {
namespace {

constexpr std::string_view seal_mark = " # clserve ";
constexpr std::size_t preamble_bytes = npy_magic.size() + 4;

}  // namespace

std::string Seal::page() const {
  constexpr std::size_t length = Backing::header_bytes - preamble_bytes;
  const std::string plain = npy_header(dtype, shape).substr(preamble_bytes);
  std::string text = str::format("{}{}{} {} ", str::trim(plain), seal_mark, stamp, columns);
  text += digest_of(text);
  text.resize(length - 1, ' ');
  const std::string version_and_length{1, 0, static_cast<char>(length & 0xFF),
                                       static_cast<char>(length >> 8)};
  return std::string(npy_magic) + version_and_length + text + '\n';
}

std::optional<Seal> Seal::in(std::string_view page) {
  if (page.size() != Backing::header_bytes || !is_in(page)) return std::nullopt;
  std::string_view rest = page.substr(page.find(seal_mark) + seal_mark.size());
  const auto word = [&] {
    const std::string_view taken = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
    return std::string(taken);
  };
  try {
    const NpyHeader header = parse_npy_header(page.substr(0, page.find(seal_mark)), "");
    Seal seal{header.dtype, header.shape, word(), word()};
    if (seal.page() == page) return seal;
  } catch (const Problem&) {  // NOLINT(bugprone-empty-catch): it is not whole
  }
  return std::nullopt;
}

bool Seal::is_in(std::string_view header) {
  const std::size_t place = header.find(seal_mark);
  return place != std::string_view::npos && place >= npy_preamble_bytes;
}

std::string columns_text(const Columns& columns) {
  std::string text = "columns";
  for (const std::string& name : columns.names()) {
    text += ',';
    for (const unsigned char letter : name) {
      const bool is_plain =
          (letter < 128 && std::isalnum(letter) != 0) || letter == '_' || letter == '.' || letter == '-';
      text += is_plain ? std::string(1, static_cast<char>(letter)) : str::format("%{:02X}", letter);
    }
  }
  return text;
}

Columns columns_in(std::string_view text) {
  Columns::Names names;
  for (std::size_t at = text.find(','); at < text.size(); ++at) {
    auto letter = static_cast<unsigned char>(text[at]);
    if (letter == ',') {
      names.emplace_back();
      continue;
    }
    if (letter == '%' && at + 2 < text.size()) {
      std::from_chars(&text[at + 1], &text[at + 1] + 2, letter, 16);
      at += 2;
    }
    names.back() += static_cast<char>(letter);
  }
  return Columns(std::move(names));
}

std::string digest_of(std::string_view bytes) {
  return str::format("{:016x}", XXH64(bytes.data(), bytes.size(), 0));
}

}  // namespace clserve::disk
