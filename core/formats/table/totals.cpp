#include "formats/table/totals.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "system/str.hpp"

namespace clserve::table {
namespace {

constexpr std::array<std::string_view, 6> total_words{"total",     "totals",      "subtotal",
                                                      "sub-total", "grand total", "sub total"};
// These are also plain labels, so they count only in the last rows.
constexpr std::array<std::string_view, 15> summary_words{"sum",    "summe",   "gesamt", "somme",   "suma",
                                                         "totale", "totaal",  "mean",   "average", "avg",
                                                         "median", "overall", "all",    "合計",    "合计"};

}  // namespace

Hint hint_in(std::string_view cell) {
  constexpr std::size_t longest_label = 40;
  if (cell.size() > longest_label) return Hint::None;
  const std::string word = str::lowercase(cell.substr(0, cell.find_last_not_of(": ") + 1));
  if (std::ranges::count(total_words, word) > 0) return Hint::Total;
  return word.starts_with("total ") || std::ranges::count(summary_words, word) > 0 ? Hint::SummaryWord
                                                                                   : Hint::None;
}

bool sums_up(std::span<const double> values, std::size_t width, std::size_t row) {
  double sum = 0;
  double count = 0;
  for (std::size_t above = 0; above < row; ++above) {
    if (std::isnan(values[above * width])) continue;
    sum += values[above * width];
    ++count;
  }
  const double value = values[row * width];
  const auto is_near = [&](double other) { return std::abs(value - other) <= std::abs(other) / 200; };
  return count > 1 &&
         (is_near(sum) || (count > 2 && is_near(sum / count) && value != values[(row - 1) * width]));
}

}  // namespace clserve::table
