// Where a source undoes or ignores a define that the request gives it.
#pragma once

#include "custom/compiling/headers.hpp"

namespace clserve::user_kernel {

// A #define of a given macro, or an #undef of one that is named again later.
struct Override {
  std::string macro;
  std::string directive;
  std::uint32_t line = 0;
  std::size_t offset = 0;
  bool conditional = false;  // inside an #if, so only the compiler knows whether it counts
};

// In the source's order. Those right under an #ifndef of a given macro never count, and are left out.
std::vector<Override> find_overrides(std::string_view source, const std::vector<Define>& given);

// A source that never builds, and whose log tells which of the overrides the compiler came to.
std::string override_probe(std::string_view source, const std::vector<Override>& overrides);
const Override* first_reached(std::string_view probe_log, const std::vector<Override>& overrides);

// "Line 3 of the source has #define TILE, which overrides `given`. ..."
std::string explain(const Override& found, const LineMap& lines, std::string_view given);

// Warnings: of a swept macro that nothing names, and of a -D that the source overrides.
std::vector<std::string> defines_without_effect(const KernelRequest& kernel, const Source& source);

}  // namespace clserve::user_kernel
