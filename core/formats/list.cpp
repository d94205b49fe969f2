#include "formats/list.hpp"

#include "formats/elements.hpp"
#include "formats/numerals.hpp"
#include "system/str.hpp"

namespace clserve {

void ListBuilder::open() {
  if (!lengths_.empty() && index_.size() == lengths_.size())
    refuse_ragged("is a list where a number belongs");
  index_.push_back(0);
}

void ListBuilder::add(std::string_view numeral) {
  found_innermost();
  if (index_.size() != lengths_.size()) refuse_ragged("is a number where a list belongs");
  all_integers_ = all_integers_ && is_integer_numeral(numeral);
  text_.append(numeral);
  text_.append(" ");
  ++index_.back();
}

void ListBuilder::close() {
  found_innermost();
  const std::uint64_t length = index_.back();
  index_.pop_back();
  std::optional<std::uint64_t>& expected = lengths_[index_.size()];
  if (expected && length != *expected) {
    refuse_ragged(str::format("has length {}, but the lists before it have length {}", length, *expected));
  }
  expected = length;
  if (!index_.empty()) ++index_.back();
}

Numerals ListBuilder::finish() {
  Shape shape;
  for (const std::optional<std::uint64_t>& length : lengths_) shape.push_back(length.value_or(0));
  if (count_of(shape) == 0) check_shape(shape, field_);
  return {std::move(shape), all_integers_, text_.finish()};
}

std::string ListBuilder::place() const {
  std::string name = field_;
  for (const std::uint64_t index : index_) name += str::format("[{}]", index);
  return name;
}

// The first number or empty list tells how many dimensions there are.
void ListBuilder::found_innermost() {
  if (lengths_.empty()) lengths_.resize(index_.size());
}

void ListBuilder::refuse_ragged(std::string_view fault) const {
  throw invalid(field_, str::format("'{}' is ragged: {} {}. Give every row the same length and depth.",
                                    field_, place(), fault));
}

}  // namespace clserve
