#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

namespace clserve {

// A file that cmake/embed.cmake compiled into the binary.
struct EmbeddedFile {
  std::string_view name;  // relative to its folder
  std::string_view content;
};

}  // namespace clserve
