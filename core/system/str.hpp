// Text for people to read.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clserve::str {

std::string format_packed(fmt::string_view pattern, fmt::format_args arguments);

// fmt::format, with fmt's heavy half compiled only once.
template <class... Arguments>
std::string format(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
  return format_packed(pattern, fmt::make_format_args(arguments...));
}

// A user's text for use in a message: in quotes, and cut short if it is long.
std::string quote(std::string_view text);

// "1.5 GiB"
std::string byte_size(std::uint64_t bytes);

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
std::string lowercase(std::string_view text);
std::string_view trim(std::string_view text);

// The parts that are not empty.
std::vector<std::string> split(std::string_view text, char separator);
// Likewise, without the white space around each.
std::vector<std::string> split_trimmed(std::string_view text, char separator);

// Splits at white space outside double quotes, which stay.
std::vector<std::string> words(std::string_view text);

// The candidate that `word` is a misspelling of; nothing if none is near, or two are equally near.
std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& candidates);

// " Did you mean 'x'?", to follow a sentence; empty for nothing.
std::string suggestion(const std::optional<std::string>& meant, std::string_view prefix = {});

}  // namespace clserve::str
