// Which files of the program cache's folder are clserve's own. No other is ever removed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clserve {

// The first line of each, before its format's version.
inline constexpr std::string_view program_file_mark = "clserve program ";

// Those with such a name and that line, the drafts that a killed worker left behind included.
std::vector<std::string> program_files(const std::string& folder);

}  // namespace clserve
