#include "model/columns.hpp"

namespace clserve {

Columns::Columns(Names names) {
  names.shrink_to_fit();
  names_ = std::make_shared<const Names>(std::move(names));
}

const Columns::Names& Columns::names() const {
  static const Names none;
  return names_ ? *names_ : none;
}

Columns Columns::counted_in(Budget& budget) const {
  if (room_ || empty()) return *this;
  std::uint64_t bytes = 0;
  for (const std::string& name : names()) bytes += sizeof(std::string) + name.capacity();
  Columns counted = *this;
  counted.room_ = std::make_shared<const Budget::Lease>(budget.take(bytes));
  return counted;
}

Columns Columns::uncounted() const {
  Columns copy = *this;
  copy.room_.reset();
  return copy;
}

}  // namespace clserve
