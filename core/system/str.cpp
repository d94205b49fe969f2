#define FMT_HEADER_ONLY
#include "system/str.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace clserve::str {
namespace {

constexpr std::size_t longest_quote = 60;

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string format_packed(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string quote(std::string_view text) {
  return str::format("'{}{}'", text.substr(0, longest_quote), text.size() > longest_quote ? "..." : "");
}

std::string byte_size(std::uint64_t bytes) {
  if (bytes < 1024) return str::format("{} bytes", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  double amount = static_cast<double>(bytes) / 1024;
  for (; amount >= 1024; amount /= 1024) ++unit;
  return str::format("{:.4g} {}", amount, units[unit]);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  // find_first_not_of makes a call for each letter, and a body may be all spaces.
  const auto is_space = [](char letter) {
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
  };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string wanted = lowercase(word.substr(0, longest_quote));
  const auto best = std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    return edit_distance(wanted, lowercase(candidate.substr(0, longest_quote)));
  });
  return best == candidates.end() ? std::string() : *best;
}

}  // namespace clserve::str
