#pragma once

#include <optional>
#include <string>

namespace clserve {

// A library that is there, but built for another processor. dlopen calls most of these missing.
struct ForeignLibrary {
  std::string path;
  std::string architecture;  // "aarch64"
};

// `library` is a path or a bare name, as for dlopen.
std::optional<ForeignLibrary> find_foreign(const std::string& library);

std::string own_architecture();

}  // namespace clserve
