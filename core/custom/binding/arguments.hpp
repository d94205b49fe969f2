// From an argument of the request to what its parameter takes.
#pragma once

#include "custom/binding/buffers.hpp"
#include "custom/binding/structs.hpp"

namespace clserve::user_kernel {

// The request's arrays, each converted once however many candidates use it.
class Operands {
 public:
  explicit Operands(Budget& budget) : budget_(budget) {}
  const Operand& of(const ArraySpec& spec, DType dtype);

 private:
  Budget& budget_;
  std::map<std::pair<const ArraySpec*, DType>, Operand> known_;
};

// Each method throws invalid, with the signature, for an argument that does not suit its parameter.
struct ArgumentBinder {
  ValueArgument value(const Passing& passing) const;
  // Also gives the alignment that it needs.
  std::pair<LocalArgument, std::uint64_t> local(const Passing& passing) const;
  // Makes the buffer, for the first parameter that takes the argument.
  JobBuffer buffer(const Passing& passing) const;
  // Checks the buffer against a parameter that takes it, be that the first or a later one.
  void check_suits(const JobBuffer& buffer, const Passing& passing) const;
  // Makes the buffer of an argument that no parameter takes.
  JobBuffer buffer(const ArgumentSpec& spec, DType dtype) const;

  Session& session;
  Formulas& formulas;
  Operands& operands;
  const Structs& structs;
};

// Its `dtype`, or else its data's own.
std::optional<DType> given_dtype(const ArgumentSpec& spec);

}  // namespace clserve::user_kernel
