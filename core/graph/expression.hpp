// From an expression's syntax to nodes of a graph.
#pragma once

#include <map>
#include <string>

#include "graph/syntax.hpp"

namespace clserve {

// What each name stands for.
using Scope = std::map<std::string, Value, std::less<>>;

// What becomes of a list or a tuple that is an expression's value.
enum class Tuples { BecomeArrays, Stay };

// A user's expression, whose every name but the constants is in `scope`. Its problems blame `field` and have
// a diagnostic.
Value evaluate(const Syntax& syntax, const std::string& field, const Scope& scope, Builder builder,
               Tuples tuples = Tuples::BecomeArrays);

// A shortcut for short arithmetic that stays among the integers from 0 to 2^32 - 1. Gives nothing for any
// other expression, or if `look_up` gives null for a name.
// A condition comes back as 0 or 1.
std::optional<std::uint32_t> evaluate_small(const Syntax& syntax,
                                            const std::function<const Value*(const std::string&)>& look_up);

// An expression of clserve's own. Its problems get no diagnostic, since the user never saw its text.
Value evaluate_built_in(std::string_view text, const Scope& scope, Builder builder);

}  // namespace clserve
