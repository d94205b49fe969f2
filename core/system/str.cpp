#define FMT_HEADER_ONLY
#include "system/str.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace clserve::str {
namespace {

constexpr std::size_t longest_quote = 60;

// An edit adds, drops or changes a letter, or swaps two neighbours.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

// More would make another word, as two do of "median" and "mean", and one of "x" and "y".
std::size_t edits_in_a_typo(std::size_t letters) {
  if (letters < 3) return 0;
  return letters < 10 ? 1 : 2;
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

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(separator, start), text.size());
    if (end > start) parts.emplace_back(text.substr(start, end - start));
  }
  return parts;
}

std::vector<std::string> split_trimmed(std::string_view text, char separator) {
  std::vector<std::string> parts = split(text, separator);
  for (std::string& part : parts) part = trim(part);
  std::erase(parts, "");
  return parts;
}

std::vector<std::string> words(std::string_view text) {
  std::vector<std::string> found(1);
  bool quoted = false;
  for (const char letter : text) {
    if (letter == '"') quoted = !quoted;
    if (quoted || !trim({&letter, 1}).empty()) {
      found.back() += letter;
    } else if (!found.back().empty()) {
      found.emplace_back();
    }
  }
  if (found.back().empty()) found.pop_back();
  return found;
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

std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& candidates) {
  if (word.size() > longest_quote) return std::nullopt;
  const std::string wanted = lowercase(word);
  std::optional<std::string> best;
  std::size_t fewest = SIZE_MAX;
  for (const std::string& candidate : candidates) {
    const std::size_t allowed = edits_in_a_typo(std::max(word.size(), candidate.size()));
    if (candidate.size() > word.size() + allowed) continue;
    const std::size_t edits = edit_distance(wanted, lowercase(candidate));
    if (edits > allowed) continue;
    if (edits < fewest) {
      fewest = edits;
      best = candidate;
    } else if (edits == fewest && best != candidate) {
      best.reset();
    }
  }
  return best;
}

std::string suggestion(const std::optional<std::string>& meant, std::string_view prefix) {
  return meant ? str::format(" Did you mean '{}{}'?", prefix, *meant) : "";
}

}  // namespace clserve::str
