#include "server/settings/parse.hpp"

#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>

#include "system/str.hpp"

namespace clserve {
namespace {

std::optional<double> bytes_in_unit(const std::string& unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t prefix = std::string_view("kmgt").find(unit.front());
  const std::string suffix = unit.substr(1);
  if (prefix == std::string_view::npos) return std::nullopt;
  if (suffix == "b") return std::pow(1000, prefix + 1);
  if (suffix.empty() || suffix == "i" || suffix == "ib") return std::pow(1024, prefix + 1);
  return std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> parse_count(std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return count;
}

std::optional<double> parse_decimal(std::string_view text) {
  double number = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return std::isfinite(number) && number >= 0 ? std::optional(number) : std::nullopt;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const std::size_t digits = text.find_last_of("0123456789") + 1;
  const auto amount = parse_decimal(text.substr(0, digits));
  const auto unit = bytes_in_unit(str::lowercase(str::trim(text.substr(digits))));
  if (!amount || !unit || *amount * *unit >= 0x1p63) return std::nullopt;
  return std::llround(*amount * *unit);
}

}  // namespace clserve
