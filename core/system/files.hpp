#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "system/descriptor.hpp"

namespace clserve {

// A whole file, or nothing if it cannot be read.
std::optional<std::string> read_file(const std::string& path);

// Waits for as long as that takes, also on a non-blocking descriptor. False after an error.
bool write_all(int descriptor, std::string_view bytes);

// What a file is like after a power cut. Keeping it whole means waiting for the disk.
enum class PowerCut { KeepsItWhole, MayDamageIt };

// Writes a file that only its owner can read, making its folders. Readers see the old content or the
// new, never a part. False if it could not be written.
bool replace_file(const std::string& path, std::string_view content,
                  PowerCut power_cut = PowerCut::KeepsItWhole);

// Makes a folder if need be, and says whether files can be made in it.
bool can_write_in(const std::string& folder);

// Makes a folder, and keeps whoever else locks it waiting for as long as the result lives. Where that
// cannot be done, nobody waits.
Descriptor hold_folder(const std::string& path);

// The sorted paths of a folder's entries whose names start with `prefix`; none if it cannot be read.
std::vector<std::string> list_folder(const std::string& folder, std::string_view prefix = {});

// Removes as much as it may.
void remove_tree(const std::string& path);

// Empty if the variable is not set.
std::string environment(const char* name);

}  // namespace clserve
