// The version of all that lies in a data folder. docs/formats.md describes the format.
#pragma once

#include <string>
#include <string_view>

namespace clserve::disk {

inline constexpr std::string_view format_file = "clserve.format";
inline constexpr std::string_view format_version = "1";

// False for a folder that no daemon has used. Throws invalid for one that has another version.
bool has_format_version(const std::string& root);

}  // namespace clserve::disk
