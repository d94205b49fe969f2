// A function's definition, and a call of it.
#pragma once

#include "model/requests/request.hpp"
#include "server/decode/fields/field.hpp"

namespace clserve::decode {

inline constexpr std::uint64_t most_definition_bytes = 4 << 20;

struct Definition {
  Request job;  // with its contract, and placeholders for its inputs
  std::string description;
  std::vector<std::string> warnings;
};

// Checks all that needs neither a device nor a stored array.
Definition read_definition(const std::string& name, std::string_view json, Budget& budget);

// The job, with the inputs in their places.
Request read_call(Field& inputs, const Request& job);
// Throws invalid for a field that is no input. It can be called before a form has ended.
void check_input_names(Field& inputs, const Contract& contract);

// As an input declares it or, with `of_output`, with null for a length that is not known.
ShapePattern read_shape_pattern(Field& field, bool of_output = false);

}  // namespace clserve::decode
