// What a function asks of each call, and what it gives.
#pragma once

#include "model/requests/kernel_request.hpp"

namespace clserve {

// A number, or a name that stands for the same number wherever it occurs. An output's may be neither.
using Length = std::variant<std::monostate, std::uint64_t, std::string>;
using ShapePattern = std::vector<Length>;

// An input or an output, or a stored array whose shape is declared.
struct Port {
  std::string name;   // of the argument
  std::string field;  // of the definition
  DType dtype = DType::Float32;
  ShapePattern shape;

  // Of a number input, as its dtype's bits.
  std::optional<std::uint64_t> min;
  std::optional<std::uint64_t> max;
  std::optional<std::uint64_t> by_default;
};

struct Contract {
  std::string function;
  std::vector<Port> inputs;
  std::vector<Port> stored;
  std::vector<Formula> conditions;
};

}  // namespace clserve
