// Made-up calls, on which a definition can be checked before any real one comes.
#pragma once

#include "functions/inputs.hpp"

namespace clserve {

struct SampleCall {
  Lengths lengths;
  std::map<std::string, std::uint64_t> numbers;  // each number input's bits
  bool replaces_stored = false;                  // those with a declared shape, to fit `lengths`

  bool operator==(const SampleCall&) const = default;
};

// Of several sizes, an ordinary one first. They leave the lengths in `settled` as they are.
std::vector<SampleCall> samples_for(const Request& definition, const Lengths& settled);
// Each with another value of one number.
std::vector<SampleCall> with_other_numbers(const Contract& contract, const SampleCall& sample);

// Of the inputs together.
std::uint64_t bytes_of(const Contract& contract, const SampleCall& sample);
// "n = 64, k = 3"
std::string to_string(const Contract& contract, const SampleCall& sample);

// With arrays of zeros, and fitted to the contract.
Request call_with(Request definition, const SampleCall& sample, Budget& budget);

}  // namespace clserve
