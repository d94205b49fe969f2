#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/memory/budget.hpp"

namespace clserve {

// The names of a table's columns, "" for one that has none; empty unless it was read under a header.
// They go along the last axis, but a vector with one name is that one column.
// They can take megabytes, so copies share them.
class Columns {
 public:
  using Names = std::vector<std::string>;

  Columns() = default;
  explicit Columns(Names names);

  const Names& names() const;
  std::size_t size() const { return names().size(); }
  bool empty() const { return names().empty(); }

  // A copy that counts against the budget until its own last copy is gone. Throws out_of_memory.
  Columns counted_in(Budget& budget) const;
  // A copy for a job's record, which outlives the array and has a limit of its own.
  Columns uncounted() const;

 private:
  std::shared_ptr<const Names> names_;
  std::shared_ptr<const Budget::Lease> room_;
};

}  // namespace clserve
