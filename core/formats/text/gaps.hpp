// Values that are not there: a JSON null, or a cell with no digit that is no number.
#pragma once

#include <optional>
#include <vector>

#include "model/requests/array_spec.hpp"

namespace clserve {

enum class Missing { Refuse, Nan, Skip };

// What to set beside a file or list, whose fields start with `prefix`.
std::string advice_on_gaps(const std::string& prefix);

struct GapCount {
  void add(std::uint64_t column);
  GapCount& operator+=(const GapCount& other);
  // A column that has a gap in each of the rows.
  std::optional<std::size_t> column_of_only(std::uint64_t rows) const;

  std::uint64_t total = 0;
  std::uint64_t dropped_rows = 0;
  std::vector<std::uint64_t> by_column;  // of the first 65,536
};

// Does with a list's nulls as `missing` says, and gives their number. A row is an item of the outermost list.
// `prefix` is that of the fields beside `field`.
std::uint64_t settle_gaps(Numerals& list, Missing missing, const std::string& field,
                          const std::string& prefix, Budget& budget);

}  // namespace clserve
