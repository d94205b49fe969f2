#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace clserve {

// A whole file, or nothing if it cannot be read.
std::optional<std::string> read_file(const std::string& path);

// Writes a file that only its owner can read, making its folders. Readers see the old content or the
// new, never a part. False if it could not be written.
bool replace_file(const std::string& path, std::string_view content);

// Empty if the variable is not set.
std::string environment(const char* name);

}  // namespace clserve
