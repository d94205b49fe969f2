#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/functions.hpp"

namespace clserve {

// What a request's `op` can be.
struct Op {
  enum class Kind { Function, Eval, Kernel, Tune, Benchmark };

  std::string name;
  Kind kind = Kind::Function;
  std::string summary;
  std::vector<std::string> fields;  // all that it takes

  // Of one that calls a function. These are fields too.
  const Function* function = nullptr;
  std::vector<std::string> arrays;
  std::vector<std::string> parameters;

  bool takes(std::string_view field) const;
};

// Every reduction of the table of functions is one.
std::span<const Op> ops();
// Null if there is none.
const Op* op_named(std::string_view name);

}  // namespace clserve
