#include "formats/columns.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <cwctype>
#include <map>
#include <set>

#include "system/str.hpp"

namespace clserve {
namespace {

std::wstring folded(std::string_view name) {
  static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = ::uselocale(utf8);
  std::wstring letters;
  while (!name.empty()) {
    std::mbstate_t state{};
    wchar_t letter = static_cast<unsigned char>(name[0]);  // stands if the bytes are not UTF-8
    const std::size_t length = std::mbrtowc(&letter, name.data(), name.size(), &state);
    name.remove_prefix(length == 0 || length > name.size() ? 1 : length);
    letters += static_cast<wchar_t>(std::towlower(std::towupper(letter)));
  }
  ::uselocale(before);
  return letters;
}

class NameIndex {
 public:
  explicit NameIndex(const Columns::Names& header) : header_(header) {
    for (std::size_t column = 0; column < header.size(); ++column)
      columns_[folded(header[column])].push_back(column);
  }

  std::vector<std::size_t> find(std::string_view name) const {
    const auto found = columns_.find(folded(name));
    if (name.empty() || found == columns_.end()) return {};
    std::vector<std::size_t> exact = found->second;
    std::erase_if(exact, [&](std::size_t column) { return header_[column] != name; });
    return exact.empty() ? found->second : exact;
  }

 private:
  const Columns::Names& header_;
  std::map<std::wstring, std::vector<std::size_t>> columns_;
};

Problem not_one_column(const ColumnChoice& choice, const Columns::Names& header, const std::string& name,
                       const std::vector<std::size_t>& matches) {
  if (matches.size() > 1) {
    return invalid(
        choice.name_field(),
        str::format("'{0}' has more than one column named {1}. Choose one with {2}={3} or {2}={4}.",
                    choice.file, str::quote(name), choice.index_field(), matches[0], matches[1]));
  }
  const std::string remedy =
      header.empty() ? str::format(" It has no header that fits its rows, so use {}, which counts from 0.",
                                   choice.index_field())
                     : advice_on_name(name, header);
  return invalid(choice.name_field(),
                 str::format("'{}' has no column named {}.{}", choice.file, str::quote(name), remedy));
}

}  // namespace

std::string header_name(std::string_view cell) {
  constexpr std::size_t longest_name = 1000;
  constexpr std::string_view no_break = "\u00A0";
  std::string name;
  cell = cell.substr(0, longest_name);
  while (!cell.empty()) {
    const bool is_space =
        cell.starts_with(no_break) || std::string_view(" \t\r\n").find(cell[0]) != cell.npos;
    if (!is_space || !name.ends_with(' ')) name += is_space ? ' ' : cell[0];
    cell.remove_prefix(cell.starts_with("\"\"") || cell.starts_with(no_break) ? 2 : 1);
  }
  return std::string(str::trim(name));
}

bool same_letters(std::string_view left, std::string_view right) {
  // A letter takes one to four bytes. Without this, a long name would be folded anew for each short cell.
  if (left.size() > 4 * right.size() || right.size() > 4 * left.size()) return false;
  return folded(left) == folded(right);
}

std::vector<std::size_t> columns_named(const Columns::Names& header, std::string_view name) {
  return NameIndex(header).find(name);
}

std::vector<std::size_t> find_columns(const ColumnChoice& choice, const Columns::Names& header,
                                      std::uint64_t width) {
  std::vector<std::size_t> found;
  const NameIndex index(header);
  for (const std::string& name : choice.names) {
    const std::vector<std::size_t> matches = index.find(name);
    if (matches.size() != 1) throw not_one_column(choice, header, name, matches);
    found.push_back(matches[0]);
  }
  for (const std::uint64_t column : choice.indices) {
    if (column >= width) {
      throw invalid(
          choice.index_field(),
          str::format("'{}' has {} column{}, counted from 0, so {} can be at most {}.", choice.file, width,
                      width == 1 ? "" : "s", choice.index_field(), static_cast<std::int64_t>(width) - 1));
    }
    found.push_back(column);
  }
  if (std::set(found.begin(), found.end()).size() == found.size()) return found;
  const std::string field = choice.names.empty() ? choice.index_field() : choice.name_field();
  throw invalid(field, str::format("'{}' has one column twice. Give each only once.", field));
}

std::string advice_on_name(std::string_view name, const Columns::Names& header) {
  return str::format("{} Its columns are {}.", str::suggestion(str::nearest(name, header)),
                     listed_names(header));
}

std::string listed_names(const Columns::Names& names) {
  constexpr std::size_t most_listed = 12;
  std::vector<std::string> quoted;
  for (const std::string& name : names) {
    if (!name.empty() && quoted.size() <= most_listed)
      quoted.push_back(quoted.size() < most_listed ? str::quote(name) : "...");
  }
  return str::join(quoted);
}

}  // namespace clserve
