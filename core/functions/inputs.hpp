// Holds a call's arrays and numbers to its function's contract.
#pragma once

#include "model/requests/request.hpp"

namespace clserve {

using Lengths = std::map<std::string, std::uint64_t>;

// Of two elements of this dtype. Never true with a NaN.
bool is_at_most(DType dtype, std::uint64_t left, std::uint64_t right);
bool is_within_bounds(const Port& input, std::uint64_t bits);

// With as many digits as tell the element from its neighbours: "1", "1.0000001"
std::string numeral_of(DType dtype, std::uint64_t bits);
// "[n, 128]"
std::string to_string(const ShapePattern& pattern);
// "a float32 array of the shape [n, 128]", "an int32 number from 1 to 8"
std::string description_of(const Port& input);

ArraySpec& argument_for(Request& request, const Port& port);
Array number_for(const Port& input, std::uint64_t bits, Budget& budget);

// The named lengths that the stored arrays settle. Throws invalid for one that has another shape than is
// declared.
Lengths lengths_of_stored(Request& request);

// For a call whose stored arrays are known: checks and converts its inputs, and gives it the named lengths.
// Throws invalid.
void fit_to_contract(Request& request, Budget& budget);

// Does once what every call of a definition would otherwise do. Throws invalid.
void prepare_for_calls(Request& definition, Budget& budget);

}  // namespace clserve
