// Where a kernel job takes a number, it also takes a formula.
#pragma once

#include "model/requests/kernel_request.hpp"
#include "server/decode/field.hpp"

namespace clserve::decode {

// Reads a part in which a list of formulas needs no quotes, as in [n,n/4].
Field& parsed_with_formulas(Field& field);

// A number, or a list of one to three.
Extent read_extent(Field& field);

// A form writes a list as x.0, x.1, ...
bool is_numbered(Field& field);
// The items of a list, which a form may have sent in any order.
std::vector<Field*> items_of(Field& list);

// Reads one job's formulas and expressions, and notes the names in them.
class FormulaReader {
 public:
  static constexpr std::size_t longest_formula = 1024;

  explicit FormulaReader(std::set<std::string>& names) : names_(names) {}

  // From a number, true, false or a string.
  Formula formula(Field& field);
  // One on arrays.
  Formula expression(Field& field);
  // Of an argument.
  std::string name(Field& field);

  // One, or a list of them. A plain number must be at least `least`.
  Sizes sizes(Field& field, std::uint64_t least, std::size_t most_items);
  // Likewise, one to three.
  Sizes extent(Field& field, std::uint64_t least);

 private:
  Formula noted(const Field& field, std::string text);

  std::set<std::string>& names_;
  std::size_t expression_bytes_ = 0;
};

}  // namespace clserve::decode
