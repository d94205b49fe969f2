// The small values of settings, queries and headers. Each gives nothing unless all of the text fits.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace clserve {

std::optional<std::uint64_t> parse_count(std::string_view text);

// Finite, and not negative.
std::optional<double> parse_decimal(std::string_view text);

// "4096", "1.5 GB", "512MiB". A bare K, M, G or T is binary, as it is for Docker and systemd.
std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace clserve
