// Where a kernel job takes a number, it also takes a formula.
#pragma once

#include "model/requests/kernel_request.hpp"
#include "server/decode/fields/field.hpp"

namespace clserve::decode {

// Reads a part in which a list of formulas needs no quotes, as in [n,n/4].
Field& parsed_with_formulas(Field& field);

// A number, or a list of one to three.
Extent read_extent(Field& field);

// Reads one job's formulas and expressions, and notes the names in them.
class FormulaReader {
 public:
  static constexpr std::size_t longest_formula = 1024;

  explicit FormulaReader(std::set<std::string>& names) : names_(names) {}

  // From a number, true, false or a string.
  Formula formula(Field& field);
  // An expression, which may read arrays and be longer than a formula.
  Formula expression(Field& field);
  // An argument's name.
  std::string name(Field& field);

  // One, or a list of them. A plain number must be at least `least`.
  Sizes sizes(Field& field, std::uint64_t least, std::size_t most_items);
  // Likewise, one to three.
  Sizes extent(Field& field, std::uint64_t least);

 private:
  Formula note_names(const Field& field, std::string text);

  std::set<std::string>& names_;
  std::size_t expression_bytes_ = 0;
};

}  // namespace clserve::decode
