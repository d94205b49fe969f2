#include "formats/text/gaps.hpp"

#include <algorithm>

#include "formats/elements.hpp"
#include "formats/text/numerals.hpp"
#include "system/str.hpp"

namespace clserve {

std::string advice_on_gaps(const std::string& prefix) {
  return str::format("To read each gap as NaN, set {0}missing=nan; to leave out their rows, {0}missing=skip.",
                     prefix);
}

void GapCount::add(std::uint64_t column) {
  constexpr std::size_t most_columns = 1 << 16;
  ++total;
  if (column >= most_columns) return;
  if (column >= by_column.size()) by_column.resize(column + 1);
  ++by_column[column];
}

GapCount& GapCount::operator+=(const GapCount& other) {
  total += other.total;
  dropped_rows += other.dropped_rows;
  by_column.resize(std::max(by_column.size(), other.by_column.size()));
  for (std::size_t column = 0; column < other.by_column.size(); ++column)
    by_column[column] += other.by_column[column];
  return *this;
}

std::optional<std::size_t> GapCount::column_of_only(std::uint64_t rows) const {
  const auto found = std::ranges::find(by_column, rows);
  return found == by_column.end() ? std::nullopt : std::optional(found - by_column.begin());
}

std::uint64_t settle_gaps(Numerals& list, Missing missing, const std::string& field,
                          const std::string& prefix, Budget& budget) {
  if (missing == Missing::Nan) list.all_integers = false;
  if (!list.has_gaps) return 0;
  const std::uint64_t rows = list.shape[0];
  const std::uint64_t width = count_of(list.shape) / rows;
  GapCount gaps;
  BlockWriter kept(budget);
  std::string_view rest = list.text->bytes();
  for (std::uint64_t row = 0; row < rows; ++row) {
    const char* const first = rest.data();
    const std::uint64_t gaps_before = gaps.total;
    for (std::uint64_t column = 0; column < width; ++column) {
      if (take_numeral(rest) != gap_numeral) continue;
      gaps.add(column);
      if (missing != Missing::Refuse) continue;
      throw invalid(
          field, str::format("{} is null, not a number. {}",
                             element_name(field, list.shape, row * width + column), advice_on_gaps(prefix)));
    }
    if (missing != Missing::Skip) continue;
    if (gaps.total == gaps_before) kept.append({first, rest.data()});
    gaps.dropped_rows += gaps.total != gaps_before;
  }
  if (const auto column = gaps.column_of_only(rows)) {
    throw invalid(field, width == 1 ? str::format("'{}' has no number at all.", field)
                                    : str::format("In '{}', column {} (counted from 0) has no number at all.",
                                                  field, *column));
  }
  list.shape[0] -= gaps.dropped_rows;
  if (missing == Missing::Skip) list.text = kept.finish();
  return gaps.total;
}

}  // namespace clserve
