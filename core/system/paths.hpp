#pragma once

#include <string>
#include <string_view>

namespace clserve {

// Absolute and without links, as far as it exists. The root is "/".
std::string real_path(const std::string& path);

// "/a" for "/a/b", and "." for "b".
std::string folder_of(const std::string& path);

bool is_folder(const std::string& path);

// Of real paths: whether it is `folder`, or lies somewhere inside.
bool is_within(std::string_view path, std::string_view folder);

}  // namespace clserve
