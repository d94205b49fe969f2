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
  // With its alignment.
  std::pair<LocalArgument, std::uint64_t> local(const Passing& passing) const;
  // For the first parameter that takes it.
  JobBuffer buffer(const Passing& passing) const;
  // For that one and each later one.
  void check_suits(const JobBuffer& buffer, const Passing& passing) const;
  // One that no parameter takes.
  JobBuffer buffer(const ArgumentSpec& spec, DType dtype) const;

  Session& session;
  Formulas& formulas;
  Operands& operands;
  const Structs& structs;
};

// Its `dtype`, or else its data's own.
std::optional<DType> given_dtype(const ArgumentSpec& spec);

}  // namespace clserve::user_kernel
