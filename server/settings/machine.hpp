// What the daemon needs to know of the machine that it runs on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace clserve {

// The lowest limit of this process's control groups and of their parents, version 1 or 2.
// `root` is where /proc and /sys are found.
std::optional<std::uint64_t> cgroup_memory_limit(const std::string& root = {});

// The machine's memory, or the control group's limit if that is less.
std::uint64_t usable_memory();

// clserve's folder under an XDG variable, or under its default in $HOME. Empty with neither.
std::string own_folder(const char* variable, const char* default_in_home);

std::string machine_name();
bool is_android();

// A text file as UTF-8, whatever its encoding. Throws a Problem that names `flag` if it cannot be read.
std::string read_text_file(const std::string& path, const char* flag);

}  // namespace clserve
