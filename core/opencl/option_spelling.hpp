#pragma once

#include <string>
#include <string_view>

namespace clserve::cl {

// A program's options as every driver reads them alike: -DT="unsigned int" becomes -D T=unsigned/**/int.
// The specification promises only -D with a space, and rusticl ends an option at each quote.
std::string portable_spelling(std::string_view options);

}  // namespace clserve::cl
